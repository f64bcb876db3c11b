#include "bench/result/figures.h"

const char *const compare_metric_names[] = {"p50", "p99", "mean", "exits", "cpu", NULL};

double run_figure(const json_t *result, enum compare_metric metric, size_t run)
{
    const json_t *list = json_object_get(result, "runs");

    if (metric == COMPARE_TIME_PER_OP)
        return NS_PER_S /
               figure_at(json_array_get(json_object_get(result, "crowd"), run), "ops_per_second");
    if (metric != COMPARE_P50)
        list =
            json_object_get(json_object_get(result, "run_figures"), compare_metric_names[metric]);
    return figure_of(json_array_get(list, run));
}

bool has_run_figures(const json_t *result, enum compare_metric metric)
{
    size_t count = result_run_count(result);

    for (size_t run = 0; run < count; run++)
        if (!isfinite(run_figure(result, metric, run)))
            return false;
    return count > 0;
}

static double cpu_per_op(const json_t *result)
{
    const json_t *vcpus = json_object_get(result, "vcpus");
    double total = json_array_size(vcpus) ? 0 : NAN;

    for (size_t i = 0; i < json_array_size(vcpus); i++)
        total += figure_at(json_array_get(vcpus, i), "cpu_ns");
    return total / figure_at(result, "operations");
}

double total_figure(const json_t *result, enum compare_metric metric)
{
    if (!result_ok(result) || metric == COMPARE_TIME_PER_OP)
        return NAN;
    if (metric == COMPARE_EXITS)
        return figure_at(result, "metrics/exits_per_op");
    return metric == COMPARE_CPU ? cpu_per_op(result)
                                 : figure_at(result, compare_metric_names[metric]);
}
