/*
 * A distribution of any number of samples in bounded memory.
 *
 * Each power of two (an octave) is cut into 128 equal buckets, so a bucket's middle is within 0.4%
 * of every value in it, and values below 256 are kept exactly. An octave takes 1 KiB, allocated
 * when its first sample arrives. The count, extremes, mean and deviation do not depend on the
 * buckets.
 */
#pragma once

#include "vmm/util.h"

#define HISTOGRAM_OCTAVE_BITS 7
#define HISTOGRAM_OCTAVES (64 - HISTOGRAM_OCTAVE_BITS + 1)

/* All zeroes is an empty histogram. */
struct histogram {
    uint64_t count;
    uint64_t min;
    uint64_t max;
    unsigned __int128 sum;
    /* Deviations are summed from the first sample, so that a large mean cannot swamp them. */
    uint64_t origin;
    long double squares;
    uint64_t *octaves[HISTOGRAM_OCTAVES];
};

/* Both return 0, or -ENOMEM with the distribution unchanged. */
int histogram_add(struct histogram *histogram, uint64_t value);
int histogram_merge(struct histogram *into, const struct histogram *from);

/*
 * Adds `count` values that lie `stride` words apart, more cheaply than one by one. It reads each
 * once, so a guest may write to them meanwhile. After -ENOMEM the histogram can only be freed.
 */
int histogram_add_all(struct histogram *histogram, const uint64_t *values, size_t stride,
                      size_t count);

/* By nearest rank, and never outside [min, max]. Like the next two, 0 when empty. */
double histogram_percentile(const struct histogram *histogram, double percent);
double histogram_mean(const struct histogram *histogram);
double histogram_stddev(const struct histogram *histogram); /* of a sample: over count - 1 */

/* Gives the next non-empty bucket in ascending order, or false. Start with *cursor at 0. */
bool histogram_next(const struct histogram *histogram, size_t *cursor, double *value,
                    uint64_t *count);

/* Leaves the histogram empty and ready for use. */
void histogram_free(struct histogram *histogram);
/* The same, but keeps its memory, so that samples like the earlier ones need no allocation. */
void histogram_clear(struct histogram *histogram);
