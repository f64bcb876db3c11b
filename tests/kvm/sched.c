#include "bench/probes/rows.h"
#include "tests/support/measure.h"
#include "vmm/text.h"

static const json_t *ping_pong(const char *assignments)
{
    char all[256] = "";

    text_append(all, sizeof(all), "samples=10 %s", assignments);
    return measure_ok("sched.pingpong", all);
}

static void assert_each_switch(const json_t *result, double remote_wakes, double ipis,
                               double timer_writes)
{
    assert_between(number_at(result, "metrics/remote_wakes_per_switch"), remote_wakes,
                   remote_wakes);
    assert_between(number_at(result, "metrics/ipis_per_switch"), ipis, ipis);
    assert_between(number_at(result, "metrics/timer_writes_per_switch"), timer_writes,
                   timer_writes);
    if (ipis > 0) {
        assert_true(number_at(result, "metrics/halts_per_switch") >= 1);
        assert_true(number_at(result, "guest/interrupts") >= 18);
    } else {
        assert_int_equal(number_at(result, "guest/halts"), 0);
        assert_int_equal(number_at(result, "guest/interrupts"), 0);
        needs_counter(ARCH_HALT_EXITS);
        /* The idle vCPU's one long halt can begin late. */
        assert_true(number_at(result, "counters/" ARCH_HALT_EXITS) <= 1 - remote_wakes);
    }
}

TEST(sched_tasks_stay_on_one_vcpu_unless_another_shares_its_cache)
{
    assert_each_switch(ping_pong("smp=8x1x1"), 0, 0, 0);
    assert_each_switch(ping_pong("smp=2x2x1 target=other-socket"), 0, 0, 0);
}

TEST(sched_a_shared_cache_costs_an_ipi_a_halt_and_two_timer_writes)
{
    static const char *const layouts[] = {"smp=4x2x1", "smp=2x4x1", "smp=2x2x2", "smp=1x4x2"};

    for (size_t i = 0; i < COUNT_OF(layouts); i++)
        assert_each_switch(ping_pong(layouts[i]), 1, 1, 2);
}

TEST(sched_the_halts_reach_kvm)
{
    needs_counter(ARCH_HALT_EXITS);
    assert_between(number_at(ping_pong("work=20ms"), "metrics/halt_exits_per_switch"), NEARLY, 2);
}

TEST(sched_polling_needs_neither_ipis_nor_halts)
{
    const json_t *result = ping_pong("smp=1x4x2 idle=poll nohz=off");

    assert_string_equal(text_at(result, "config/idle"), "poll");
    assert_each_switch(result, 1, 0, 0);
    assert_each_switch(ping_pong("idle=poll"), 1, 0, 2);
}

TEST(sched_the_controls_overrule_the_model)
{
    assert_each_switch(ping_pong("smp=2x1x1 placement=apart nohz=off"), 1, 1, 0);
    assert_each_switch(ping_pong("smp=1x1x2 placement=together"), 0, 0, 0);
}

TEST(sched_no_time_is_charged_twice_or_to_what_did_not_happen)
{
    const json_t *halting = member_at(ping_pong("work=1ms"), "metrics");
    const json_t *polling = member_at(ping_pong("idle=poll nohz=off"), "metrics");

    if (!member_at(halting, "ipi_ns_per_switch") || !member_at(polling, "ipi_ns_per_switch"))
        skip(); /* the vCPUs' counters disagree */
    assert_true(number_at(halting, "ipi_ns_per_switch") > 0);
    assert_true(number_at(halting, "timer_ns_per_switch") > 0);
    assert_true(number_at(halting, "unexplained_ns_per_switch") >= 0);
    assert_true(number_at(polling, "ipi_ns_per_switch") == 0);
    assert_true(number_at(polling, "halt_ns_per_switch") == 0);
    assert_true(number_at(polling, "timer_ns_per_switch") == 0);
}
