/* What the host's polling costs, for halts on either side of its ceiling. */
#include "tests/support/measure.h"

#define CPU "metrics/host_cpu_percent"

TEST(halt_poll_a_sleeping_vcpu_costs_a_part_of_a_core_and_a_polling_guest_all_of_it)
{
    needs_counter("halt_wait_ns");
    assert_in_range(number_at(measure_ok("hlt.timer", "halt-poll=0 idle=20ms samples=5"), CPU), 0,
                    50);
    assert_true(number_at(measure_ok("hlt.poll", "idle=1ms samples=5"), CPU) == 100);
}

/* Whatever else the host is doing, time that KVM spent polling is CPU time. */
TEST(halt_poll_the_cpu_share_includes_the_polling_for_halts_of_29_us)
{
    needs_counter("halt_wait_ns");

    const json_t *result = measure_ok("hlt.timer", "halt-poll=50ms idle=29us samples=200");
    double halted_ns =
        number_at(result, "series/idle_period/mean") * number_at(result, "operations");
    double polled_ns = number_at(result, "counters/halt_poll_success_ns");

    assert_true(number_at(result, CPU) + 2 >= 100 * polled_ns / halted_ns);
    assert_true(number_at(result, CPU) <= 100);
}
