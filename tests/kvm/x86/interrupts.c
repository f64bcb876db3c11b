/* NMIs, the paravirtual EOI, the one-shot timer and the fast path. */
#include "tests/support/measure.h"

TEST(paths_an_nmi_is_injected_as_one_through_either_apic)
{
    only_in_lab();
    assert_between(per_operation(measure_ok("ipi.nmi", "samples=4"), "counters/nmi_injections"), 1,
                   INFINITY);
    assert_true(number_at(measure_ok("ipi.nmi", "samples=4 apic=xapic"), "guest/interrupts") == 4);
}

TEST(paths_the_paravirtual_eoi_spares_every_write)
{
    only_in_lab();
    assert_true(per_operation(measure_ok("exit.eoi-pv", "samples=20"), "guest/eois_avoided") == 1);
}

TEST(paths_the_one_shot_timer_waits_as_long_as_asked)
{
    only_in_lab();
    assert_between(number_at(measure_ok("ipi.timer-oneshot", "samples=3 ahead=5ms"), "min"), 4.9e6,
                   INFINITY);
}

/* In the labs' kernels, only Intel's has this fast path. */
TEST(paths_the_fast_path_is_proven_or_skipped)
{
    only_in_lab();

    const json_t *result = measure("exit.fastpath", "samples=20");
    if (!strcmp(test_host()->kind.backend, "vmx"))
        assert_string_equal(text_at(result, "proof"), "ok");
    else
        assert_contains(text_at(result, "reason"), "no fast path");
}
