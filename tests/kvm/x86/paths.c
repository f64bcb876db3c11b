/* Paths that only x86 has. */
#include "tests/support/measure.h"

static bool is_upstream_kvm(void)
{
    return !test_host()->kind.interprets_kernel_mode;
}

TEST(x86_exits_are_confirmed_or_contradicted_by_the_counters)
{
    needs_counter("exits");

    const json_t *msr = measure_ok("exit.msr", "samples=200");

    if (is_upstream_kvm()) {
        assert_true(number_at(msr, "metrics/exits_per_op") >= 1);
        assert_string_equal(text_at(msr, "evidence/0/verdict"), "confirmed");
        assert_true(per_operation(measure_ok("exit.hypercall", ""), "counters/hypercalls") == 1);
        needs_counter("pf_taken");
        assert_true(per_operation(measure_ok("exit.first-touch", "pages=4"), "counters/pf_taken") >=
                    1);
    } else {
        assert_string_equal(text_at(msr, "evidence/0/verdict"), "contradicted");
        assert_true(has_warning(msr, "too few exits"));
        assert_true(has_warning(measure_ok("exit.cr0", ""), "interpreter"));
    }
}

TEST(x86_the_bare_loop_has_no_irqchip)
{
    needs_counter("halt_exits");

    const json_t *result = measure_ok("exit.pio", "clock=monitor");

    assert_string_equal(text_at(result, "config/irqchip"), "none");
    assert_string_equal(text_at(result, "config/mode"), "kernel");
    assert_true(per_operation(measure_ok("hlt.user", ""), "counters/halt_exits") == 1);
}

TEST(x86_disabled_halt_exits_are_not_taken)
{
    needs_counter("halt_exits");

    const json_t *results[] = {measure_ok("hlt.wake", "disable-exits=hlt,pause"),
                               measure_ok("io.roundtrip", "worker=read disable-exits=hlt")};

    for (size_t i = 0; i < COUNT_OF(results); i++) {
        if (is_upstream_kvm())
            assert_int_equal(number_at(results[i], "counters/halt_exits"), 0);
        assert_int_equal(number_at(results[i], "counters/halt_exits") > 0,
                         has_warning(results[i], "agreed to disable"));
    }
}

TEST(x86_both_apic_modes_deliver)
{
    assert_string_equal(
        text_at(measure_ok("ipi.halted", "smp=2x3x1 target=5 apic=xapic"), "config/apic"), "xapic");
    assert_string_equal(text_at(measure_ok("hlt.timer", "apic=xapic"), "config/apic"), "xapic");
    assert_string_equal(text_at(measure_ok("ipi.halted", "smp=2x3x1 target=5"), "config/apic"),
                        "x2apic");
}

/* The second VM has 195 vCPUs, but its last APIC ID is 320. */
TEST(x86_apic_ids_above_254_are_reached)
{
    if (test_host()->kind.emulated)
        skip();
    assert_true(per_operation(measure_ok("ipi.halted", "smp=257 target=255"), "guest/interrupts") ==
                1);
    assert_true(
        per_operation(measure_ok("ipi.halted", "smp=3x65x1 target=194"), "guest/interrupts") == 1);
    assert_contains(text_at(measure("ipi.halted", "smp=3x65x1 apic=xapic"), "reason"), "x2APIC");
}

TEST(x86_one_hypercall_sends_to_every_target)
{
    needs_counter("hypercalls");

    const json_t *result = measure_ok("ipi.pv", "smp=2x3x1 sender=2 state=halted samples=3");

    assert_true(per_operation(result, "counters/hypercalls") == 1);
    assert_true(per_operation(result, "guest/interrupts") == 5);
}

static void assert_flushes_with(const char *pcid)
{
    static const char *const probes[] = {"tlb.page", "tlb.asid", "tlb.all"};
    char without_flush[64];

    snprintf(without_flush, sizeof(without_flush), "%s flush=off", pcid);
    for (size_t i = 0; i < COUNT_OF(probes); i++)
        assert_int_equal(number_at(measure_ok(probes[i], pcid), "guest/stale_translations"), 0);
    assert_string_equal(text_at(measure("tlb.page", without_flush), "status"), "failed");
}

TEST(x86_flushes_work_with_a_pcid)
{
    assert_flushes_with("pcid=on");
}

TEST(x86_flushes_work_with_invpcid)
{
    assert_flushes_with("pcid=invpcid");
}

TEST(x86_a_triple_fault_is_diagnosed)
{
    only_in_lab();
    assert_contains(misbehave("misbehave.triple-fault", ""), "triple fault");
}

TEST(x86_a_doorbell_needs_no_emulator_on_intel)
{
    only_in_lab();
    if (strcmp(test_host()->kind.backend, "vmx") != 0)
        skip();
    assert_int_equal(
        number_at(measure_ok("io.roundtrip", "worker=read"), "counters/insn_emulation"), 0);
}
