#include "bench/stats/histogram.h"

#include <stdlib.h>

#include "bench/stats/random.h"
#include "tests/support/test.h"

static void add(struct histogram *histogram, uint64_t value)
{
    assert_int_equal(histogram_add(histogram, value), 0);
}

static int ascending(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

TEST(histogram_starts_empty)
{
    struct histogram histogram = {0};
    size_t cursor = 0;
    double value;
    uint64_t count;
    assert_false(histogram_next(&histogram, &cursor, &value, &count));
    assert_between(histogram_percentile(&histogram, 50), 0, 0);
    assert_between(histogram_mean(&histogram), 0, 0);
    assert_between(histogram_stddev(&histogram), 0, 0);
}

TEST(histogram_is_exact_for_small_values)
{
    struct histogram histogram = {0};
    for (uint64_t value = 1; value <= 250; value++)
        add(&histogram, value);
    for (int rank = 1; rank <= 250; rank++)
        assert_between(histogram_percentile(&histogram, rank * 0.4), rank, rank);
    assert_between(histogram_percentile(&histogram, 50.1), 126, 126);
    histogram_free(&histogram);
}

TEST(histogram_percentiles_are_within_half_a_percent_at_any_scale)
{
    uint64_t seed = 1, values[200];
    for (unsigned bits = 1; bits <= 64; bits++) {
        struct histogram histogram = {0};
        for (size_t i = 0; i < COUNT_OF(values); i++) {
            values[i] = test_random(&seed, UINT64_MAX) >> (64 - bits) >> test_random(&seed, 4);
            add(&histogram, values[i]);
        }
        qsort(values, COUNT_OF(values), sizeof(values[0]), ascending);
        for (size_t percent = 1; percent <= 100; percent++) {
            double found = histogram_percentile(&histogram, (double)percent);
            double truth = (double)values[2 * percent - 1];
            assert_between(found, truth * 0.995, truth * 1.005);
            assert_between(found, (double)values[0], (double)values[199]);
        }
        histogram_free(&histogram);
    }
}

TEST(histogram_buckets_ascend_and_hold_every_sample)
{
    const uint64_t values[] = {0, 127, 128, 255, 256, 1000001, UINT64_MAX};
    struct histogram histogram = {0};
    for (size_t i = 0; i < COUNT_OF(values); i++)
        for (size_t copies = 0; copies <= i; copies++)
            add(&histogram, values[i]);
    size_t cursor = 0;
    double value;
    uint64_t count;
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        assert_true(histogram_next(&histogram, &cursor, &value, &count));
        assert_between(value, (double)values[i] * 0.995, (double)values[i] * 1.005);
        assert_int_equal(count, i + 1);
    }
    assert_false(histogram_next(&histogram, &cursor, &value, &count));
    histogram_free(&histogram);
}

TEST(histogram_merge_equals_adding)
{
    struct histogram whole = {0}, merged = {0};
    uint64_t seed = 2;
    for (uint64_t size = 0; size < 20; size++) {
        struct histogram part = {0};
        for (uint64_t i = 0; i < size; i++) {
            uint64_t value = 500 + test_random(&seed, 1000 * size);
            add(&part, value);
            add(&whole, value);
        }
        assert_int_equal(histogram_merge(&merged, &part), 0);
        histogram_free(&part);
    }
    assert_int_equal(merged.count, whole.count);
    assert_int_equal(merged.min, whole.min);
    assert_int_equal(merged.max, whole.max);
    assert_true(histogram_mean(&merged) == histogram_mean(&whole));
    assert_between(histogram_stddev(&merged) - histogram_stddev(&whole), -1e-9, 1e-9);
    for (int percent = 0; percent <= 100; percent++)
        assert_true(histogram_percentile(&merged, percent) ==
                    histogram_percentile(&whole, percent));
    histogram_free(&whole);
    histogram_free(&merged);
}

TEST(histogram_keeps_no_sample_after_a_clear)
{
    struct histogram reused = {0};
    struct random random = {11};

    for (int round = 0; round < 200; round++) {
        uint64_t seen = 0, count;
        size_t cursor = 0;
        double value;

        for (int i = 0; i < 3; i++)
            add(&reused, random_below(&random, 1ULL << random_below(&random, 24)));
        while (histogram_next(&reused, &cursor, &value, &count))
            seen += count;
        assert_int_equal(seen, 3);
        histogram_clear(&reused);
    }
    histogram_free(&reused);
}

TEST(histogram_deviation_survives_a_huge_mean_and_count)
{
    const uint64_t mean = 1000000000000000;
    struct histogram a = {0}, b = {0};
    add(&a, mean - 3);
    add(&a, mean + 3);
    add(&b, mean + 3);
    add(&b, mean - 3);
    while (a.count < 100 * NS_PER_S) {
        assert_int_equal(histogram_merge(&b, &a), 0);
        assert_int_equal(histogram_merge(&a, &b), 0);
    }
    assert_between(histogram_mean(&a), (double)mean, (double)mean);
    assert_between(histogram_stddev(&a), 3 - 1e-6, 3 + 1e-6);
    histogram_free(&a);
    histogram_free(&b);
}

TEST(random_is_splitmix64)
{
    struct random random = {0};
    assert_int_equal(random_below(&random, UINT64_MAX), 0xe220a8397b1dcdaf);
    assert_int_equal(random_below(&random, UINT64_MAX), 0x6e789e6aa1b965f4);
    assert_int_equal(random_below(&random, 0), 0);
}

TEST(random_shuffle_gives_every_order_equally_often)
{
    struct random random = {7};
    int seen[3][3] = {0};
    for (int i = 0; i < 60000; i++) {
        size_t items[] = {0, 1, 2};
        random_shuffle(&random, items, COUNT_OF(items));
        seen[items[0]][items[1]]++;
    }
    for (int first = 0; first < 3; first++)
        for (int step = 1; step < 3; step++)
            assert_between(seen[first][(first + step) % 3], 9600, 10400);
}
