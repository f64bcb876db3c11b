#include "tests/support/measure.h"

static void assert_all_arrive(const char *probe, const char *assignments, double targets)
{
    const json_t *result = measure_ok(probe, assignments);

    assert_true(per_operation(result, "guest/ipis_sent") == targets);
    assert_true(per_operation(result, "guest/interrupts") == targets);
}

TEST(ipi_interrupts_received_equal_those_sent)
{
    assert_all_arrive("ipi.self", "", 1);
    assert_all_arrive("ipi.running", "", 1);
    assert_all_arrive("ipi.halted", "", 1);
    assert_all_arrive("ipi.broadcast", "smp=3 samples=3", 2);
}

TEST(ipi_reaches_every_vcpu_of_awkward_topologies)
{
    if (!host_has_shape("smp=17"))
        skip();
    assert_all_arrive("ipi.broadcast", "smp=17 state=halted samples=2", 16);
    assert_all_arrive("ipi.broadcast", "smp=2x3x2 state=halted samples=2 sender=7", 11);
    assert_all_arrive("tlb.shootdown", "smp=17 state=halted samples=2", 16); /* one by one */
    assert_all_arrive("tlb.shootdown", "smp=2x3x2 state=halted samples=2", 11);
}

TEST(ipi_the_parts_lie_within_the_round_trip)
{
    const json_t *result = measure_ok("ipi.running", "");

    assert_int_equal(number_at(result, "guest/clock_reversals"), 0);
    assert_between(number_at(result, "series/send/mean"), 1, number_at(result, "mean"));
    assert_between(number_at(result, "series/one_way/mean"), 1, number_at(result, "mean"));
}

TEST(ipi_pairs_are_chosen_by_index_or_relation)
{
    static const struct {
        const char *assignments;
        int sender, target;
        const char *relation;
    } cases[] = {
        {"smp=2x2x2 target=smt-sibling sender=3", 3, 2, "smt-sibling"},
        {"smp=2x2x2 target=same-socket", 0, 2, "same-socket"},
        {"smp=2x2x2 target=other-socket", 0, 4, "other-socket"},
        {"smp=2x2x2 target=1 sender=other-socket", 4, 1, "other-socket"},
        {"target=smt-sibling", 0, 1, "smt-sibling"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const json_t *result = measure_ok("ipi.halted", cases[i].assignments);
        char path[64];

        assert_int_equal(number_at(result, "config/sender"), cases[i].sender);
        assert_int_equal(number_at(result, "config/target"), cases[i].target);
        assert_string_equal(text_at(result, "config/guest_relation"), cases[i].relation);
        snprintf(path, sizeof(path), "config/host_cpus/%d", cases[i].target);
        assert_true(number_at(result, "config/target_cpu") == number_at(result, path));
        assert_int_equal(!strcmp(text_at(result, "config/host_relation"), "same-cpu"),
                         test_host()->allowed.count == 1);
    }
    assert_contains(text_at(measure("ipi.halted", "smp=2 target=other-socket"), "reason"), "--smp");
    assert_contains(text_at(measure("ipi.halted", "smp=1"), "reason"), "at least 2 vCPUs");
}
