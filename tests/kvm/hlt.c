#include "bench/probes/rows.h"
#include "tests/support/measure.h"

#define HALT_EXITS "counters/" ARCH_HALT_EXITS

TEST(hlt_each_real_halt_is_an_exit_and_each_wake_up_an_interrupt)
{
    needs_counter(ARCH_HALT_EXITS);

    static const char *const probes[] = {"hlt.timer", "hlt.wake", "ipi.halted"};

    for (size_t i = 0; i < COUNT_OF(probes); i++) {
        const json_t *result = measure_ok(probes[i], "idle=50ms samples=10");

        assert_true(number_at(result, HALT_EXITS) >= 9);
        assert_int_equal(number_at(result, "guest/interrupts"), 10);
        assert_true(number_at(result, HALT_EXITS) <= number_at(result, "guest/halts") + 2);
    }
}

TEST(hlt_without_polling_every_wake_up_sleeps)
{
    needs_counter("halt_wait_ns");

    const json_t *result = measure_ok("hlt.wake", "halt-poll=0 idle=20ms samples=10 split=on");

    assert_true(number_at(result, "series/slept/samples") >= 8);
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

    const json_t *result = measure_ok("hlt.wake", "halt-poll=100ms idle=1ms samples=40 split=on");

    assert_true(number_at(result, "counters/halt_attempted_poll") >= 1);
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
                count += figure_at(row, "count");
    return count;
}

TEST(hlt_wake_ups_stay_in_the_guest_unless_they_are_split)
{
    static const char *const probes[] = {"hlt.timer", "hlt.wake"};

    for (size_t i = 0; i < COUNT_OF(probes); i++) {
        const json_t *whole = measure_ok(probes[i], "samples=20");

        assert_int_equal(doorbells(measure_ok(probes[i], "split=on samples=20")), 20);
        assert_in_range(doorbells(whole), 1, 10); /* a batch also ends after 100 ms */
        assert_int_equal(number_at(whole, "guest/interrupts"), 20);
        assert_null(member_at(whole, "series/slept"));
        assert_null(member_at(whole, "series/polled"));
    }
}

/* With no idle time to speak of, only the wait for the target's sleep can get it there. */
TEST(hlt_a_waker_in_an_emulator_waits_until_its_target_sleeps)
{
    static const char *const probes[] = {"hlt.wake", "ipi.halted"};

    only_in_lab();
    for (size_t i = 0; i < COUNT_OF(probes); i++) {
        const json_t *result = measure_ok(probes[i], "halt-poll=0 idle=2us samples=40");

        assert_string_equal(text_at(result, "proof"), "ok");
    }
}
