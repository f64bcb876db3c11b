/* What sweep, matrix and compare share: labelled points, and the standard for a verdict. */
#pragma once

#include "bench/cli/measuring.h"
#include "bench/result/compare.h"

#define MAX_POINTS 10000

#define METRIC_HELP "what to compare: p50 (default), p99, mean, exits or cpu"
#define ALPHA_HELP "of any false alarm among all the comparisons (default 0.05)"
#define MIN_EFFECT_HELP "the least change that is called one (default 5)"

/* --metric, --alpha, --min-effect, --decide and --fail-above. */
int read_standard(const struct arguments *arguments, struct standard *standard,
                  struct error *error);

/* Each selected probe at each of several points. */
struct experiment {
    struct settings base;
    struct selection selection;
    size_t points;
    const void *context;
    /* Changes a copy of `base`, and adds to `tags` what the point's results are to carry. */
    int (*point)(const void *context, size_t index, struct settings *settings, json_t *tags,
                 struct error *error);
    const struct standard *standard; /* NULL not to compare the points */
    uint64_t budget_ns;              /* for DESIGN_ROUNDS: how long to go on adding rounds */
    json_t *against;                 /* the titles of a grid's columns, or NULL */
};

/* Checks every point, measures them interleaved, writes the results; returns the exit status. */
int run_experiment(const struct arguments *arguments, const struct experiment *experiment,
                   struct error *error);
