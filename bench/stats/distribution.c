#include "bench/stats/distribution.h"

json_t *distribution_figures(const struct histogram *histogram, double scale)
{
    return json_pack("{so so so so so so so}", "min", json_figure((double)histogram->min * scale),
                     "p50", json_figure(histogram_percentile(histogram, 50) * scale), "p90",
                     json_figure(histogram_percentile(histogram, 90) * scale), "p99",
                     json_figure(histogram_percentile(histogram, 99) * scale), "max",
                     json_figure((double)histogram->max * scale), "mean",
                     json_figure(histogram_mean(histogram) * scale), "stddev",
                     json_figure(histogram_stddev(histogram) * scale));
}

json_t *distribution_json(const struct histogram *histogram, double scale)
{
    json_t *values = json_array(), *counts = json_array();
    json_t *all = json_pack("{so}", "samples", json_count(histogram->count));
    bool complete = !json_object_update_new(all, distribution_figures(histogram, scale));
    size_t cursor = 0;
    uint64_t count;
    double value;

    while (complete && histogram_next(histogram, &cursor, &value, &count))
        complete =
            json_push(values, json_figure(value * scale)) && json_push(counts, json_count(count));
    complete &=
        json_put(all, "histogram", json_pack("{so so}", "values", values, "counts", counts));
    return json_finish(all, complete);
}
