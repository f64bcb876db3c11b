#include "bench/trace/timeline.h"
#include "tests/support/measure.h"

TEST(lock_both_kinds_exclude_however_they_spin)
{
    static const char *const settings[] = {"lock=ticket hold=500us", "lock=test-and-set hold=500us",
                                           "wait=busy hold=500us",
                                           "lock=test-and-set smp=3 hold=500us"};

    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        const json_t *result = measure_ok("lock.spin", settings[i]);

        assert_true(per_operation(result, "guest/handovers") == 1);
        assert_between(number_at(result, "metrics/vcpu_fairness"), 0.99, 1); /* equal quotas */
        assert_true(number_at(result, "min") >= 0.99 * number_at(result, "config/hold"));
    }
}

/* Both vCPUs are nearly always inside, so they overlap even if they take turns on one CPU. */
TEST(lock_leaving_the_lock_out_is_caught)
{
    const json_t *result = measure("lock.spin", "lock=none hold=5ms think=0 samples=40");

    assert_string_equal(text_at(result, "status"), "failed");
    assert_contains(text_at(result, "reason"), "no mutual exclusion");
    assert_null(member_at(result, "p50"));
}

TEST(lock_a_holder_that_shares_its_cpu_is_seen_to_be_preempted)
{
    char settings[96];

    snprintf(settings, sizeof(settings), "pin=%d hold=20ms think=0 samples=6",
             test_host()->allowed.cpus[0]);
    assert_true(number_at(measure_ok("lock.spin", settings), "guest/holder_stalls") > 0);
}

TEST(lock_kicks_and_yields_reach_kvm)
{
    static const char *const ways[] = {"wait=kick", "wait=kick lock=test-and-set", "wait=yield",
                                       "wait=yield lock=test-and-set"};

    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        char settings[128];

        snprintf(settings, sizeof(settings), "%s smp=3 hold=3ms think=0 patience=1ms samples=24",
                 ways[i]);

        const json_t *result = measure_ok("lock.spin", settings);
        needs_counter("directed_yield_attempted"); /* only now: arm64 skips the probe */
        assert_true(number_at(result, "guest/pv_calls") > 0);
        assert_true(number_at(result, "counters/hypercalls") ==
                    number_at(result, "guest/pv_calls"));
        assert_true(number_at(result, "counters/directed_yield_attempted") > 0);
        assert_int_equal(number_at(result, "counters/halt_exits") > 0, !!strstr(ways[i], "kick"));
    }
}

/* On a CPU of its own, a vCPU's window would soon outgrow its waits. */
TEST(lock_pause_loop_exits_occur_unless_disabled)
{
    const char *lab = getenv("EXITLAB_LAB");

    if (!lab || strcmp(lab, "vmx") != 0)
        skip();

    const json_t *on = measure_ok("lock.spin", "clock=kernel pin=0 hold=5ms think=0 samples=8");
    const json_t *off = measure_ok(
        "lock.spin", "clock=kernel pin=0 hold=5ms think=0 samples=8 disable-exits=pause");

    print_message("%.0f pause-loop exits\n", timeline_exit_count(on, "pause*"));
    assert_true(timeline_exit_count(on, "pause*") > 0);
    assert_true(timeline_exit_count(off, "pause*") == 0);
}
