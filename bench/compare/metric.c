#include "bench/compare/metric.h"

#include <math.h>
#include <string.h>

#include "bench/document/allocate.h"
#include "bench/document/fields.h"
#include "vmm/util.h"

const struct metric_kind metric_kinds[COMPARE_METRICS] = {
    [COMPARE_DEFAULT] = {"default", "figure", ""},
    [COMPARE_P50] = {"p50", "median", "ns", .rounded = true},
    [COMPARE_P99] = {"p99", "99th percentile", "ns", .rounded = true},
    [COMPARE_MEAN] = {"mean", "mean", "ns"},
    [COMPARE_EXITS] = {"exits", "exits for each operation", "exits"},
    [COMPARE_CPU] = {"cpu", "host CPU time for each operation", "ns"},
    [COMPARE_WORK] = {"work", "time for each operation of all its VMs together", "ns"},
    [COMPARE_SCORE] = {"score", "figure, as the command printed it", ""},
};

enum compare_metric metric_named(const char *name)
{
    enum compare_metric metric = COMPARE_METRICS - 1;

    while (metric && strcasecmp(name, metric_kinds[metric].name) != 0)
        metric--;
    return metric;
}

/*
 * Where VMs share CPUs, the harm lies in a few long waits, which a median hides. Another tool's
 * output has only means.
 */
enum compare_metric metric_for(const json_t *before, const json_t *after)
{
    if (json_at(before, "run_figures/score") || json_at(after, "run_figures/score"))
        return COMPARE_SCORE;
    if (json_at(before, "crowd") && json_at(after, "crowd"))
        return COMPARE_WORK;
    if (json_at(before, "crowd") || json_at(after, "crowd") || json_at(before, "imported") ||
        json_at(after, "imported"))
        return COMPARE_MEAN;
    return COMPARE_P50;
}

bool higher_is_better(const json_t *result, enum compare_metric metric)
{
    return metric == COMPARE_SCORE && json_at(result, "config/score");
}

const char *metric_unit(enum compare_metric metric, bool ticks)
{
    const char *unit = metric_kinds[metric].unit;

    return ticks && !strcmp(unit, "ns") ? "ticks" : unit;
}

static const json_t *list_of_runs(const json_t *result, enum compare_metric metric)
{
    if (metric == COMPARE_P50 && json_at(result, "imported"))
        return NULL;
    if (metric == COMPARE_P50 || metric == COMPARE_WORK)
        return json_at(result, metric == COMPARE_P50 ? "runs" : "crowd");
    return json_at(json_at(result, "run_figures"), metric_kinds[metric].name);
}

struct series metric_of_runs(const json_t *result, enum compare_metric metric, bool ticks)
{
    const json_t *list = result_ok(result) ? list_of_runs(result, metric) : NULL;
    struct series runs = temporary_series(json_array_size(list));
    double scale = !strcmp(metric_unit(metric, ticks), "ticks")
                       ? figure_at(result, "ticks/max") / figure_at(result, "max")
                       : 1;

    each_item(list, i, run) {
        runs.values[i] =
            scale *
            (metric == COMPARE_WORK ? NS_PER_S / figure_at(run, "ops_per_second") : figure_of(run));
        if (!is_cost(runs.values[i]))
            return (struct series){0};
    }
    return runs;
}
