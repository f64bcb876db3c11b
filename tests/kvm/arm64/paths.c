/* Paths that only arm64 has. */
#include "bench/measure/run.h"
#include "tests/support/measure.h"
#include "vmm/memory.h"

static bool has_gicv3(void)
{
    return !strcmp(text_at(measure_ok("control.empty", "samples=1"), "config/gic"), "v3");
}

static void assert_skipped(const char *probe, const char *assignments, const char *reason)
{
    const json_t *result = measure(probe, assignments);

    assert_string_equal(text_at(result, "status"), "skipped");
    assert_contains(text_at(result, "reason"), reason);
}

TEST(arm64_each_exit_is_counted_by_kvm_as_what_it_claims)
{
    const json_t *kernel = measure_ok("exit.mmio-kernel", "");

    assert_true(per_operation(measure_ok("exit.hypercall", ""), "counters/hvc_exit_stat") == 1);
    assert_true(per_operation(kernel, "counters/mmio_exit_kernel") == 1);
    assert_true(per_operation(measure_ok("exit.mmio-read", ""), "counters/mmio_exit_user") >= 1);
    assert_true(number_at(measure_ok("exit.sysreg", ""), "metrics/exits_per_op") >= 1);
    assert_true(number_at(measure_ok("exit.first-touch", "pages=4"), "metrics/exits_per_op") >= 1);
}

TEST(arm64_what_it_cannot_do_is_skipped_with_the_reason)
{
    assert_skipped("exit.cpuid", "", "exit.sysreg");
    assert_skipped("exit.msr", "mode=user", "exit.sysreg");
    assert_skipped("exit.pio", "clock=monitor", "exit.mmio");
    assert_skipped("hlt.user", "", "hlt.timer");
    assert_skipped("hlt.wake", "disable-exits=hlt", "--disable-exits");
    assert_skipped("ipi.halted", "gic=v2 smp=8 sgi=direct", "GICv4.1");
    if (has_gicv3())
        assert_skipped("ipi.halted", "gic=v2 smp=9", "limit of 8");
    else
        assert_skipped("ipi.halted", "gic=v3", "only a GICv2");
}

/* With a GICv3, these lie beyond the first target list. */
TEST(arm64_sgis_and_the_spi_reach_the_last_vcpus)
{
    bool v3 = has_gicv3();
    const json_t *sgi =
        measure_ok("ipi.halted", v3 ? "smp=34 sender=17 target=33 samples=3" : "smp=8 target=7");
    const json_t *spi = measure_ok("io.roundtrip", v3 ? "smp=18 sender=17 worker=sync samples=3"
                                                      : "smp=8 sender=7 worker=sync samples=3");

    assert_true(per_operation(sgi, "guest/interrupts") == 1);
    assert_true(per_operation(spi, "guest/interrupts") == 1);
}

TEST(arm64_a_gicv2_reaches_all_its_vcpus)
{
    static const char *const probes[] = {"ipi.broadcast", "tlb.shootdown"};

    for (size_t i = 0; i < COUNT_OF(probes); i++) {
        const json_t *result = measure_ok(probes[i], "gic=v2 smp=2x2x2 state=halted samples=2");

        assert_string_equal(text_at(result, "config/gic"), "v2");
        assert_true(per_operation(result, "guest/interrupts") == 7);
    }
}

TEST(arm64_inner_shareable_flushes_flush)
{
    static const char *const probes[] = {"tlb.page", "tlb.range", "tlb.asid", "tlb.all"};

    for (size_t i = 0; i < COUNT_OF(probes); i++) {
        const json_t *result = measure_ok(probes[i], "scope=broadcast");

        assert_string_equal(text_at(result, "config/scope"), "broadcast");
        assert_true(number_at(result, "guest/translations_checked") >= 20);
        assert_int_equal(number_at(result, "guest/stale_translations"), 0);
    }
}

TEST(arm64_a_broadcast_flushes_other_vcpus_without_an_interrupt)
{
    const json_t *running = measure_ok("tlb.broadcast", "pages=3 samples=8");
    const json_t *halted = measure_ok("tlb.broadcast", "smp=3 state=halted samples=3");

    assert_true(per_operation(running, "guest/translations_checked") == 3);
    assert_int_equal(number_at(running, "guest/interrupts"), 0);
    assert_true(per_operation(halted, "guest/translations_checked") == 2);
}

/* A target that leaves the guest may lose its TLB anyway, so it needs a host CPU to stay on. */
TEST(arm64_a_broadcast_that_is_left_out_is_caught)
{
    assert_string_equal(
        text_at(measure("tlb.broadcast", "flush=off state=halted samples=3"), "status"), "failed");
    if (test_host()->allowed.count < 2)
        skip();
    /* Any exit of the target empties the emulator's TLB, but not in all of so many operations. */
    assert_contains(text_at(measure("tlb.broadcast", "flush=off samples=300"), "reason"),
                    "stale translation");
}

/* How many of 32 phases of tlb.page end with its page unmapped. */
static int broken_endings(const char *assignments)
{
    struct run *run = test_run("tlb.page", assignments);
    const uint64_t *entry = memory_at(run->vm, run->vm->boot->arena_entries, sizeof(*entry));
    struct error error;
    int broken = 0;

    for (int phase = 0; phase < 32; phase++) {
        assert_ok(run_sample(run, &error));
        broken += *entry == 0;
    }
    test_run_close(run);
    return broken;
}

/* The last load of a phase may miss the TLB, and then the entry is rightly flushed and made. */
TEST(arm64_an_entry_is_never_made_before_the_old_one_is_flushed)
{
    assert_true(broken_endings("flush=off") > 0);
    assert_true(broken_endings("flush=off mode=user") > 0);
    assert_int_equal(broken_endings(""), 0);
}

TEST(arm64_wfe_says_whether_it_waited)
{
    const json_t *result = measure_ok("hlt.wfe", "idle=1ms samples=8");
    double waits = per_operation(result, "guest/halts");

    assert_true(waits > 0);
    assert_int_equal(has_warning(result, "spin loop"),
                     waits < number_at(result, "evidence/0/min") ||
                         waits > number_at(result, "evidence/0/max"));
    assert_int_equal(number_at(result, "guest/interrupts"), 0);
    assert_int_equal(number_at(result, "counters/wfi_exit_stat"), 0);
}

TEST(arm64_the_timer_interrupts_a_running_vcpu_once)
{
    const json_t *result = measure_ok("timer_10ms", "samples=5");

    assert_int_equal(number_at(result, "guest/interrupts"), 5);
    assert_int_equal(number_at(result, "counters/wfi_exit_stat"), 0);
    assert_true(number_at(result, "metrics/ops_per_second") <= 100);
}

/* The host is told that its counter is coarse, since a test cannot choose the host's: so coarse
 * that even a cold warm-up on an emulated CPU takes less than a step. */
TEST(arm64_operations_shorter_than_the_counters_step_are_repeated)
{
    static const char *const probes[] = {"control.empty", "exit.eoi-spurious", "tlb.page"};
    const json_t *results[COUNT_OF(probes)];
    uint64_t step = test_host()->counter_step;

    test_host()->counter_step = 5000;
    for (size_t i = 0; i < COUNT_OF(probes); i++)
        results[i] = measure(probes[i], "");
    test_host()->counter_step = step;

    for (size_t i = 0; i < COUNT_OF(probes); i++) {
        assert_true(number_at(results[i], "repeat") > 1);
        assert_true(number_at(results[i], "operations") == 20 * number_at(results[i], "repeat"));
        assert_true(has_warning(results[i], "each sample is the mean"));
        assert_true(number_at(results[i], "min") > 0);
    }
}

TEST(arm64_exceptions_are_diagnosed)
{
    only_in_lab();

    const char *reason = misbehave("misbehave.undefined", "");
    assert_contains(reason, "an undefined instruction (ESR 0x2000000) at payload_misbehave_undef");
    assert_contains(reason, " x19=1919 ");
    assert_contains(misbehave("misbehave.page-fault", ""), "a data abort for address 0x1000");
    assert_contains(misbehave("misbehave.power-off", ""), "power off");
    assert_contains(misbehave("misbehave.halt", "timeout=1"), "is halted at");
}

/* The guest asserts each LPI's number. The ITS's command queue holds 128. */
TEST(arm64_lpis_reach_any_vcpu_past_the_end_of_the_command_queue)
{
    only_in_lab();
    if (!has_gicv3()) {
        assert_skipped("ipi.lpi", "", "needs a GICv3");
        return;
    }
    assert_true(number_at(measure_ok("ipi.lpi", "samples=130 sender=1 target=2"),
                          "guest/interrupts") == 130);
    assert_true(number_at(measure_ok("ipi.lpi", "samples=3 state=halted"), "guest/interrupts") ==
                3);
}
