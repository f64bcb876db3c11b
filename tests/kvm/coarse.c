/* A test cannot choose the host's counter, so these tell the host that its counter is coarse. */
#include "tests/support/measure.h"

static const json_t *with_step(double ticks, const char *probe, const char *assignments)
{
    struct host *host = test_host();
    uint64_t step = host->counter_step;

    host->counter_step = (uint64_t)ticks;

    const json_t *result = measure(probe, assignments);
    host->counter_step = step;
    return result;
}

/* The delay is the floor of a sample, and here 20 steps: too many for the eye, too few for 1%. */
TEST(coarse_a_sample_of_tens_of_steps_is_repeated)
{
    const json_t *fine = measure_ok("exit.mmio", "delay=5ms samples=2");
    double step = number_at(fine, "ticks/min") / 20;
    const json_t *coarse = with_step(step, "exit.mmio", "delay=5ms samples=2 warm-up=60ms");

    assert_int_equal(number_at(fine, "repeat"), 1);
    assert_true(number_at(coarse, "repeat") > 1);
    assert_true(has_warning(coarse, "each sample is the mean"));
}

TEST(coarse_a_probe_that_cannot_be_repeated_warns)
{
    const json_t *result = with_step(1e9, "ipi.self", "samples=2");

    assert_int_equal(number_at(result, "repeat"), 1);
    assert_true(has_warning(result, "percentiles are coarse"));
}
