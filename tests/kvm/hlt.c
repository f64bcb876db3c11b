#include "bench/probes/rows.h"
#include "tests/support/measure.h"

#define HALT_EXITS "counters/" ARCH_HALT_EXITS
#define ATTEMPTS 8

/* On a loaded host a wake-up can come before the halt, or polling can be cut short. */
static const json_t *measure_until(const char *probe, const char *assignments, const char *path,
                                   double at_least)
{
    const json_t *result = NULL;

    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        result = measure_ok(probe, assignments);
        if (json_number_value(member_at(result, path)) >= at_least)
            return result;
    }
    require(false, "%s %s: %s stays below %g: %s", probe, assignments, path, at_least,
            json_dumps(result, 0));
    return NULL;
}

TEST(hlt_each_real_halt_is_an_exit_and_each_wake_up_an_interrupt)
{
    needs_counter(ARCH_HALT_EXITS);

    static const char *const probes[] = {"hlt.timer", "hlt.wake", "ipi.halted"};

    for (size_t i = 0; i < COUNT_OF(probes); i++) {
        const json_t *result = measure_until(probes[i], "idle=5ms samples=10", HALT_EXITS, 9);

        assert_int_equal(number_at(result, "guest/interrupts"), 10);
        assert_true(number_at(result, HALT_EXITS) <= number_at(result, "guest/halts") + 2);
    }
}

TEST(hlt_without_polling_every_wake_up_sleeps)
{
    needs_counter("halt_wait_ns");

    const json_t *result =
        measure_until("hlt.wake", "halt-poll=0 idle=5ms samples=10", "series/slept/samples", 8);

    assert_null(member_at(result, "series/polled"));
    assert_int_equal(number_at(result, "counters/halt_attempted_poll"), 0);
    assert_int_equal(number_at(result, "config/halt_poll_ns"), 0);
    assert_true(number_at(result, "metrics/poll_ns_per_op") == 0);
}

TEST(hlt_polled_wake_ups_show_the_host_cpu_time_that_they_cost)
{
    needs_counter("halt_wait_ns");
    if (test_host()->allowed.count < 2)
        skip();

    const json_t *result = measure_until("hlt.wake", "halt-poll=100ms idle=1ms samples=40",
                                         "counters/halt_attempted_poll", 1);

    assert_true(json_number_value(member_at(result, "series/polled/samples")) ==
                number_at(result, "counters/halt_successful_poll"));
    assert_true(number_at(result, "metrics/poll_ns_per_op") > 0);
    assert_true(number_at(result, "metrics/target_cpu_ns_per_op") > 0);
}

TEST(hlt_the_idle_time_passes_and_is_not_part_of_the_figure)
{
    static const char *const probes[] = {"hlt.timer", "hlt.wake", "ipi.halted"};

    for (size_t i = 0; i < COUNT_OF(probes); i++) {
        const json_t *result = measure_ok(probes[i], "idle=30ms samples=4");

        assert_true(number_at(result, "metrics/ops_per_second") < 1 / 0.020);
        assert_true(number_at(result, "min") < 30e6);
    }
}
