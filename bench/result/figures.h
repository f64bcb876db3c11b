/* The figures of a result that can be compared. All are costs: more is worse. */
#pragma once

#include "bench/result/fields.h"

enum compare_metric {
    COMPARE_P50,
    COMPARE_P99,
    COMPARE_MEAN,
    COMPARE_EXITS,       /* in each operation */
    COMPARE_CPU,         /* host CPU time for each operation */
    COMPARE_TIME_PER_OP, /* of a VM group: the run's duration over all its VMs' operations */
};

/* Those that --metric takes, in the order of the enumeration and ended by NULL. */
extern const char *const compare_metric_names[];

/* NAN where unknown. Older files have only the p50 of each run. */
double run_figure(const json_t *result, enum compare_metric metric, size_t run);

/* Whether the result has runs, and every one has the figure. */
bool has_run_figures(const json_t *result, enum compare_metric metric);

/* The figure of all runs together; NAN where unknown. */
double total_figure(const json_t *result, enum compare_metric metric);
