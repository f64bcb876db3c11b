/* The figures by which results can be compared, and how each is read from a result. */
#pragma once

#include "bench/stats/series.h"
#include "bench/util/json.h"

enum compare_metric {
    COMPARE_DEFAULT, /* whichever metric_for() gives */
    COMPARE_P50,
    COMPARE_P99,
    COMPARE_MEAN,
    COMPARE_EXITS,
    COMPARE_CPU,
    COMPARE_WORK,
    COMPARE_SCORE,
    COMPARE_METRICS
};

struct metric_kind {
    const char *name;  /* as --metric takes it */
    const char *words; /* for a sentence */
    const char *unit;
    bool rounded; /* to a histogram's bucket and to the counter's step, as a percentile is */
};

extern const struct metric_kind metric_kinds[COMPARE_METRICS];

/* COMPARE_DEFAULT if no metric has that name. */
enum compare_metric metric_named(const char *name);

/* The metric that sees what differs between two results. */
enum compare_metric metric_for(const json_t *before, const json_t *after);

bool higher_is_better(const json_t *result, enum compare_metric metric);

/*
 * The figure of each run, in the order of the runs, as a temporary. It is empty unless every run
 * has one. With `ticks`, times are in ticks of the host's counter.
 */
struct series metric_of_runs(const json_t *result, enum compare_metric metric, bool ticks);
const char *metric_unit(enum compare_metric metric, bool ticks);
