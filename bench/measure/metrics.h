/* Metrics: a result's fields beside its distribution. Each is declared once, as one of these rows.
 */
#pragma once

#include <math.h>

#include "vmm/util.h"

#define MAX_METRICS 64
#define MAX_RUN_METRICS 16

struct result;

/* How the values of several VMs and runs become one. An unknown value makes the whole unknown. */
enum merge {
    MERGE_SUM,
    MERGE_MEAN,
    MERGE_MIN,
    MERGE_MAX,
};

enum metric_type {
    METRIC_REAL,
    METRIC_INTEGER,
    METRIC_TEXT, /* of several, the first is kept, or the least or greatest by MERGE_MIN and _MAX */
};

/*
 * A metric is either recorded in each run, with metrics_record(), or worked out from the merged
 * statistics: as the rate of `source` times `scale`, or by one of the two functions.
 */
struct metric {
    const char *name; /* NULL ends a list */
    const char *unit;
    enum merge merge;
    enum metric_type type;
    const char
        *section; /* the object that holds it: NULL for "metrics", "" for the result itself */
    bool null_if_unknown; /* otherwise NAN leaves it out */
    bool per_run; /* `merge` joins only a run's VMs; the result has each run's, and their median */
    bool hidden;  /* it is there only for `derive_text` */

    const char *source; /* as in struct evidence */
    double scale;
    double (*derive)(const struct result *result);
    const char *(*derive_text)(const struct result *result); /* NULL leaves it out */
};

struct metric_value {
    const struct metric *metric;
    double value;
    uint64_t weight; /* how many values have gone into it */
    char *text;
};

/* All zeroes is an empty set. Recording never fails on the spot: check `incomplete` once. */
struct metrics {
    size_t count;
    bool incomplete;
    struct metric_value list[MAX_METRICS];
};

void metrics_record(struct metrics *metrics, const struct metric *metric, double value);
void metrics_record_text(struct metrics *metrics, const struct metric *metric, const char *text);
void metrics_merge(struct metrics *into, const struct metrics *from);

/* NAN if it was never recorded. */
double metrics_value(const struct metrics *metrics, const struct metric *metric);

const char *metrics_text(const struct metrics *metrics, const struct metric *metric); /* or NULL */

/* Leaves the set empty. */
void metrics_free(struct metrics *metrics);

/* Jain's fairness index: 1 if all shares are equal, 1 / count if one has everything. */
struct shares {
    double count, sum, squares;
};
void shares_add(struct shares *shares, double share);
double shares_fairness(struct shares shares);
