/*
 * The only path from results to a verdict: compare, sweep and the studies all call
 * compare_pairs(), so they judge the same data alike. See docs/experiments.md.
 */
#pragma once

#include "bench/result/fields.h"
#include "bench/stats/verdict.h"

/* The figure that each run contributes. All are costs: more is worse. */
enum compare_metric {
    COMPARE_P50,
    COMPARE_TIME_PER_OP, /* of a VM group: the run's duration over all its VMs' operations */
};

struct standard {
    double alpha;      /* the risk of any false alarm in a family of pairs */
    double min_effect; /* in percent */
    double fail_above; /* in percent; NAN for no gate */
    enum compare_metric metric;
};

#define DEFAULT_STANDARD ((struct standard){DEFAULT_ALPHA, DEFAULT_MIN_EFFECT, NAN, COMPARE_P50})

enum pair_status {
    PAIR_UNMEASURED, /* a side is NULL, skipped or failed, or lacks the metric */
    PAIR_DISPROVEN,  /* judged, but a side's proof is NO, so its figure is of some other path */
    PAIR_JUDGED,
};

struct pair_side {
    const json_t *result; /* set by the caller; may be NULL */
    double median;        /* of the runs' figures; NAN if there are none */
    size_t runs;
};

struct result_pair {
    struct pair_side before, after;
    enum pair_status status;
    struct comparison comparison; /* if unmeasured: inconclusive, with a change of NAN */
    double p_adjusted;            /* by Holm's correction */
    enum gate gate;
};

/*
 * Fills in each pair from its two results. The pairs are one family: those that were measured
 * share the risk of a false alarm. `host` is the document's, and gives the counter's resolution.
 */
int compare_pairs(struct result_pair *pairs, size_t count, const struct standard *standard,
                  const json_t *host, struct error *error);

/*
 * Each file against the first. `files` is a list of {"name", "document"}. The report has
 * `comparisons`, `criteria`, `unmatched`, `differences`, `warnings` and, if asked for, `gate`.
 */
int compare_files(const json_t *files, const struct standard *standard, json_t **report,
                  struct error *error);

/* Adds `comparisons` and `criteria`: each result against the first measured one of its name. */
int compare_points(json_t *document, const struct standard *standard, struct error *error);
