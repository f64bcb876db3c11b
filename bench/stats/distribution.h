/* A histogram as the result file has it. `scale` is what one tick stands for. NULL if memory ran
 * out. */
#pragma once

#include "bench/stats/histogram.h"
#include "bench/util/json.h"

/* From `min` to `stddev`. */
json_t *distribution_figures(const struct histogram *histogram, double scale);

/* Those, with `samples` and `histogram`. */
json_t *distribution_json(const struct histogram *histogram, double scale);
