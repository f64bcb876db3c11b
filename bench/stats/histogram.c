#include "bench/stats/histogram.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define OCTAVE_BUCKETS ((size_t)1 << HISTOGRAM_OCTAVE_BITS)
#define BUCKETS (HISTOGRAM_OCTAVES * OCTAVE_BUCKETS)

/* Like a floating-point number: an exponent, then the bits that follow the leading one. */
static size_t bucket_of(uint64_t value)
{
    if (value < OCTAVE_BUCKETS)
        return value;
    size_t shift = (size_t)(63 - HISTOGRAM_OCTAVE_BITS - __builtin_clzll(value));
    return shift * OCTAVE_BUCKETS + (value >> shift);
}

static uint64_t bucket_middle(size_t bucket)
{
    if (bucket < OCTAVE_BUCKETS)
        return bucket;
    size_t shift = bucket / OCTAVE_BUCKETS - 1;
    uint64_t low = (uint64_t)(OCTAVE_BUCKETS + bucket % OCTAVE_BUCKETS) << shift;
    return low + (UINT64_C(1) << shift) / 2;
}

static size_t octave_of(uint64_t value)
{
    return bucket_of(value) / OCTAVE_BUCKETS;
}

static bool have_octave(struct histogram *histogram, size_t octave)
{
    if (!histogram->octaves[octave])
        histogram->octaves[octave] = calloc(OCTAVE_BUCKETS, sizeof(uint64_t));
    return histogram->octaves[octave];
}

/* Widens the extremes for samples that are about to be counted. */
static void cover(struct histogram *histogram, uint64_t min, uint64_t max)
{
    if (histogram->count == 0)
        histogram->origin = histogram->min = histogram->max = min;
    if (min < histogram->min)
        histogram->min = min;
    if (max > histogram->max)
        histogram->max = max;
}

/* The sum of the samples' distances from the origin. */
static long double offsets(const struct histogram *histogram)
{
    unsigned __int128 at_origin = (unsigned __int128)histogram->origin * histogram->count;
    return (long double)(__int128)(histogram->sum - at_origin);
}

int histogram_add(struct histogram *histogram, uint64_t value)
{
    size_t bucket = bucket_of(value);
    if (!have_octave(histogram, bucket / OCTAVE_BUCKETS))
        return -ENOMEM;
    histogram->octaves[bucket / OCTAVE_BUCKETS][bucket % OCTAVE_BUCKETS]++;
    cover(histogram, value, value);
    long double offset = (long double)value - (long double)histogram->origin;
    histogram->squares += offset * offset;
    histogram->sum += value;
    histogram->count++;
    return 0;
}

int histogram_add_all(struct histogram *histogram, const uint64_t *values, size_t stride,
                      size_t count)
{
    if (!count)
        return 0;
    if (histogram_add(histogram, *values) < 0)
        return -ENOMEM;

    uint64_t min = histogram->min, max = histogram->max, origin = histogram->origin;
    unsigned __int128 sum = 0;
    double squares = 0;

    for (const uint64_t *end = values + stride * count; (values += stride) != end;) {
        uint64_t value = __atomic_load_n(values, __ATOMIC_RELAXED);
        size_t bucket = bucket_of(value);
        double offset = (double)(int64_t)(value - origin);

        if (!have_octave(histogram, bucket / OCTAVE_BUCKETS))
            return -ENOMEM;
        histogram->octaves[bucket / OCTAVE_BUCKETS][bucket % OCTAVE_BUCKETS]++;
        min = min_u64(min, value);
        max = max_u64(max, value);
        sum += value;
        squares += offset * offset;
    }
    cover(histogram, min, max);
    histogram->squares += squares;
    histogram->sum += sum;
    histogram->count += count - 1;
    return 0;
}

static void add_counts(uint64_t *restrict into, const uint64_t *restrict from)
{
    for (size_t i = 0; i < OCTAVE_BUCKETS; i++)
        into[i] += from[i];
}

int histogram_merge(struct histogram *into, const struct histogram *from)
{
    if (from->count == 0)
        return 0;
    for (size_t octave = octave_of(from->min); octave <= octave_of(from->max); octave++)
        if (from->octaves[octave] && !have_octave(into, octave))
            return -ENOMEM;
    for (size_t octave = octave_of(from->min); octave <= octave_of(from->max); octave++)
        if (from->octaves[octave])
            add_counts(into->octaves[octave], from->octaves[octave]);
    cover(into, from->min, from->max);
    long double shift = (long double)from->origin - (long double)into->origin;
    into->squares += from->squares + shift * (2 * offsets(from) + shift * (long double)from->count);
    into->sum += from->sum;
    into->count += from->count;
    return 0;
}

/* The first bucket from `bucket` on that holds a sample, or BUCKETS. */
static size_t next_bucket(const struct histogram *histogram, size_t bucket)
{
    for (size_t octave = bucket / OCTAVE_BUCKETS; octave < HISTOGRAM_OCTAVES;
         bucket = ++octave * OCTAVE_BUCKETS)
        for (size_t i = bucket % OCTAVE_BUCKETS; histogram->octaves[octave] && i < OCTAVE_BUCKETS;
             i++)
            if (histogram->octaves[octave][i])
                return octave * OCTAVE_BUCKETS + i;
    return BUCKETS;
}

bool histogram_next(const struct histogram *histogram, size_t *cursor, double *value,
                    uint64_t *count)
{
    size_t bucket = next_bucket(histogram, max_u64(*cursor, bucket_of(histogram->min)));

    if (bucket == BUCKETS)
        return false;
    *cursor = bucket + 1;
    *value = (double)min_u64(max_u64(bucket_middle(bucket), histogram->min), histogram->max);
    *count = histogram->octaves[bucket / OCTAVE_BUCKETS][bucket % OCTAVE_BUCKETS];
    return true;
}

double histogram_percentile(const struct histogram *histogram, double percent)
{
    /* 99.9 has no exact binary form; its rounding error must not carry into the next rank. */
    const double shave = 1 - 1e-15;
    double rank = ceil(percent * (double)histogram->count / 100 * shave);
    if (rank <= 1)
        return (double)histogram->min;
    if (rank >= (double)histogram->count)
        return (double)histogram->max;

    double value = 0;
    uint64_t seen = 0, count = 0;
    size_t cursor = 0;
    while ((double)seen < rank && histogram_next(histogram, &cursor, &value, &count))
        seen += count;
    return value;
}

double histogram_mean(const struct histogram *histogram)
{
    if (histogram->count == 0)
        return 0;
    return (double)((long double)histogram->sum / (long double)histogram->count);
}

double histogram_stddev(const struct histogram *histogram)
{
    if (histogram->count < 2)
        return 0;
    long double count = (long double)histogram->count, total = offsets(histogram);
    return sqrt(fmax(0, (double)((histogram->squares - total * total / count) / (count - 1))));
}

void histogram_free(struct histogram *histogram)
{
    for (size_t octave = 0; octave < HISTOGRAM_OCTAVES; octave++)
        free(histogram->octaves[octave]);
    *histogram = (struct histogram){0};
}

void histogram_clear(struct histogram *histogram)
{
    if (!histogram->count)
        return;
    for (size_t octave = octave_of(histogram->min); octave <= octave_of(histogram->max); octave++)
        if (histogram->octaves[octave])
            memset(histogram->octaves[octave], 0, OCTAVE_BUCKETS * sizeof(uint64_t));
    memset(histogram, 0, offsetof(struct histogram, octaves));
}
