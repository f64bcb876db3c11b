/* The mean parts of many samples. */
#pragma once

#include "bench/trace/split.h"

#define BAND_BITS 3
#define BANDS (64 << BAND_BITS)

/* All zeroes is an empty one. Sums are kept by the sample's length, to find the typical ones. */
struct breakdown {
    struct band {
        uint64_t samples;
        struct split sum;
    } bands[BANDS];
    uint64_t samples;
    uint64_t samples_with[PARTS];
};

void breakdown_add(struct breakdown *breakdown, const struct split *split);
const char *part_name(enum part part);

bool job_is_wake_up(const struct job *job);

/* A result's `breakdown`, or NULL if memory ran out. `scale` is the ns of a tick. */
json_t *breakdown_json(const struct breakdown *breakdown, const struct job *job, double scale,
                       const struct coverage *coverage);
