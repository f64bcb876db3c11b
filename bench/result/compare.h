/* Comparing results: those of several files, or the points of a sweep. See docs/experiments.md. */
#pragma once

#include "bench/result/fields.h"
#include "bench/stats/verdict.h"

struct standard {
    double alpha;
    double min_effect; /* in percent */
    double fail_above; /* in percent; NAN for no gate */
};

/*
 * Each file against the first. `files` is a list of {"name", "document"}. The report has
 * `comparisons`, `criteria`, `unmatched`, `differences`, `warnings` and, if asked for, `gate`.
 */
int compare_files(const json_t *files, const struct standard *standard, json_t **report,
                  struct error *error);

/* Adds `comparisons` and `criteria`: each result against the first measured one of its name. */
int compare_points(json_t *document, const struct standard *standard, struct error *error);

/*
 * In matching.c. Appends {"file", "before", "after"} to `pairs` for the results of two files that
 * belong together and have runs, and fills the report's `unmatched` and `differences`.
 */
bool match_files(const json_t *before, const json_t *after, json_t *pairs, json_t *report);
