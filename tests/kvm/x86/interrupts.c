/* NMIs, the paravirtual EOI, the one-shot timer, the fast path, and turning APICv off. */
#include "arch/x86/bits.h"
#include "tests/support/measure.h"

TEST(paths_an_nmi_is_injected_as_one_through_either_apic)
{
    only_in_lab();

    const json_t *result = measure_ok("ipi.nmi", "samples=4");

    assert_between(per_operation(result, "counters/nmi_injections"), 1, INFINITY);
    if (!strcmp(test_host()->kind.backend, "vmx")) /* QEMU's target is not always in the guest */
        assert_contains(text_at(result, "path"), "injected, 1 exit on the target");
    assert_true(number_at(measure_ok("ipi.nmi", "samples=4 apic=xapic"), "guest/interrupts") == 4);
}

/* An interrupt of the host's can cost the offer, and so one write. */
TEST(paths_the_paravirtual_eoi_spares_every_write)
{
    only_in_lab();

    const json_t *result = measure_ok("exit.eoi-pv", "samples=20");
    double writes = number_at(result, "operations") - number_at(result, "guest/eois_avoided");
    assert_between(writes, 0, number_at(result, "counters/irq_exits"));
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

struct msr_writes {
    uint64_t apic_bases[2];
    size_t count;
};

static void note_apic_base(void *context, const struct kvm_call *call)
{
    struct msr_writes *writes = context;
    const struct kvm_msrs *msrs = (const void *)call->argument;

    if (call->request == KVM_SET_MSRS && msrs->entries[0].index == MSR_IA32_APIC_BASE &&
        call->result == 1 && writes->count < COUNT_OF(writes->apic_bases))
        writes->apic_bases[writes->count++] = msrs->entries[0].data & ~(ABI_PAGE_BYTES - 1ULL);
}

/* No lab has APICv. This shows that KVM takes the two writes, and that both APIC modes survive. */
TEST(paths_turning_apicv_off_moves_an_apic_away_and_back)
{
    only_in_lab();

    struct msr_writes writes = {0};
    test_host()->kvm.observer = (struct kvm_observer){note_apic_base, &writes};
    test_run_close(test_run("ipi.self", ""));
    size_t by_default = writes.count;
    test_run_close(test_run("ipi.self", "apicv=off"));
    test_host()->kvm.observer = (struct kvm_observer){0};

    assert_int_equal(by_default, 0);
    assert_int_equal(writes.count, 2);
    assert_int_not_equal(writes.apic_bases[0], APIC_MMIO_BASE);
    assert_int_equal(writes.apic_bases[1], APIC_MMIO_BASE);
    assert_contains(text_at(measure_ok("ipi.self", "samples=4 apicv=off apic=xapic"), "path"),
                    "injected");
    assert_true(has_warning(measure_ok("ipi.self", "samples=4 apicv=off"), "changes nothing"));
}
