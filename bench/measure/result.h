/* A result is what may be said of a measurement: its status, its proof, its metrics and warnings.
 */
#pragma once

#include "bench/measure/evidence.h"
#include "bench/measure/measurement.h"

struct result {
    const struct measurement *measurement;
    const struct job *job;
    const struct statistics *statistics;

    enum status status; /* only RESULT_OK has figures and metrics */
    char reason[sizeof(((struct error *)0)->message)];
    struct claims claims; /* none, unless a run has ended */
    struct metrics metrics;
    struct warnings warnings;
};

/* Fails only if memory runs out. Release it with result_free(), also then. */
int result_conclude(const struct measurement *measurement, struct result *result,
                    struct error *error);
void result_free(struct result *result);

/* The name of a series other than the first, or NULL if it has no samples that can be trusted. */
const char *result_series_name(const struct result *result, size_t series);
