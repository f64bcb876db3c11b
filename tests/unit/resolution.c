/* Finding a counter's step, from the waits that made-up counters would show. */
#include "bench/host/resolution.h"

#include <math.h>

#include "tests/support/test.h"

#define WAITS 512

static uint64_t reading(double time, double step)
{
    return (uint64_t)(floor(time / step) * step);
}

/* A read takes 30 ticks, a turn of the loop takes `turn`, and one wait is interrupted. */
static double grain_found(double step, double turn)
{
    uint64_t waits[WAITS];
    double now = 0;

    for (size_t i = 0; i < WAITS; i++) {
        uint64_t start = reading(now += 31.7, step);

        now += 30 + turn * (double)(i % 256) + (i == 100 ? 9000 : 0);
        waits[i] = reading(now, step) - start;
    }
    return counter_resolution_of(waits, WAITS);
}

TEST(counter_resolution_is_found_though_no_reading_repeats)
{
    assert_between(grain_found(24.5, 0.7), 24.4, 24.6);
    assert_between(grain_found(22, 0.7), 21.9, 22.1);
    assert_between(grain_found(29.95, 1.3), 29.85, 30.05);
}

TEST(counter_resolution_of_a_fine_counter_is_one)
{
    assert_true(grain_found(1, 0.7) == 1);
    assert_true(grain_found(2, 0.7) == 1);
    assert_true(grain_found(1, 5) == 1);
    assert_true(counter_resolution_of((const uint64_t[]){9000, 40, 90}, 3) == 1);
}

/* At 25 MHz nearly all waits are of 0 to 3 ticks, which form one cluster. */
TEST(counter_resolution_does_not_take_an_interrupt_for_a_step)
{
    uint64_t waits[WAITS];

    for (size_t i = 0; i < WAITS; i++)
        waits[i] = i % 4;
    waits[100] = 300;
    waits[200] = 450;
    assert_true(counter_resolution_of(waits, WAITS) == 1);
}
