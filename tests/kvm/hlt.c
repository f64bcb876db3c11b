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

TEST(hlt_a_halt_with_the_interrupt_already_pending_is_not_proven)
{
    needs_counter("halt_wakeup");

    const json_t *result = measure_ok("hlt.timer", "idle=0");

    assert_string_equal(text_at(result, "proof"), "no");
    assert_true(has_warning(result, "had to wait"));
}

/* From 10 us, the polling time must double eleven times before it can cover one of these halts. */
TEST(hlt_the_warm_up_lasts_until_polling_has_grown)
{
    struct run *run = test_run("hlt.timer", "idle=15ms halt-poll=100ms");
    struct error error;

    run->timed.samples = 2;
    assert_ok(run_warm_up(run, &error));
    assert_in_range(run->vcpus[0].taken, 12, 40);
    test_run_close(run);

    run = test_run("hlt.timer", "idle=15ms halt-poll=1ms");
    run->timed.samples = 2;
    assert_ok(run_warm_up(run, &error));
    assert_int_equal(run->vcpus[0].taken, 2); /* KVM never polls for halts this long */
    test_run_close(run);
}

static double doorbells(const json_t *result)
{
    double count = 0;

    each_item(json_at(result, "vcpus"), i, vcpu)
        each_item(json_at(vcpu, "exits"), j, row)
            if (!strcmp(json_text_at(row, "type"), "call") &&
                !strcmp(json_text_at(row, "phase"), "timed"))
                count += json_number_at(row, "count");
    return count;
}

TEST(hlt_wake_ups_that_are_not_split_stay_in_the_guest)
{
    static const char *const probes[] = {"hlt.timer", "hlt.wake"};

    for (size_t i = 0; i < COUNT_OF(probes); i++) {
        const json_t *whole = measure_ok(probes[i], "split=off samples=20");

        assert_int_equal(doorbells(measure_ok(probes[i], "samples=20")), 20);
        assert_in_range(doorbells(whole), 1, 10); /* a batch also ends after 100 ms */
        assert_int_equal(number_at(whole, "guest/interrupts"), 20);
        assert_null(member_at(whole, "series/slept"));
        assert_null(member_at(whole, "series/polled"));
    }
}
