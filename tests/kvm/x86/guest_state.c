/* The x86 guest's control state and page sizes, as KVM sees them. */
#include <sys/ioctl.h>

#include "arch/x86/bits.h"
#include "arch/x86/host/msr.h"
#include "tests/support/measure.h"
#include "vmm/memory.h"

#define PTE_LARGE (1ULL << 7)
#define PTE_ADDRESS 0x000ffffffffff000ULL
#define XCR0_X87_SSE 3

static void assert_state(const char *assignments, bool as_linux)
{
    struct run *run = test_run("exit.cpuid", assignments);
    struct kvm_sregs sregs;
    struct kvm_xcrs xcrs;
    struct error error;
    uint64_t star;

    assert_int_equal(ioctl(run->vm->vcpus[0].fd, KVM_GET_SREGS, &sregs), 0);
    assert_int_equal(ioctl(run->vm->vcpus[0].fd, KVM_GET_XCRS, &xcrs), 0);
    assert_int_equal(sregs.efer & (EFER_SCE | EFER_NX), as_linux ? EFER_SCE | EFER_NX : 0);
    assert_ok(x86_get_msr(run->vm->kvm, run->vm->vcpus[0].fd, MSR_STAR, &star, &error));
    assert_int_equal(star >> 32, as_linux ? 0x00230010 : 0);
    if (xcrs.nr_xcrs) { /* the host has XSAVE */
        assert_int_equal(sregs.cr4 & CR4_OSXSAVE, as_linux ? CR4_OSXSAVE : 0);
        assert_int_equal((xcrs.xcrs[0].value & XCR0_X87_SSE) == XCR0_X87_SSE, as_linux);
    }
    test_run_close(run);
    assert_string_equal(text_at(measure_ok("exit.mmio", assignments), "config/guest-state"),
                        as_linux ? "linux" : "bare");
}

TEST(x86_the_guest_has_the_state_of_linux_unless_asked_to_be_bare)
{
    assert_state("", true);
    assert_state("guest-state=bare", false);
}

static bool in_large_page(const struct vm *vm, uint64_t address)
{
    uint64_t entry = vm->page_table;

    for (unsigned shift = 39; shift >= 21; shift -= 9) {
        const uint64_t *table = memory_at(vm, entry & PTE_ADDRESS, ABI_PAGE_BYTES);

        entry = table[address >> shift & 511];
    }
    return entry & PTE_LARGE;
}

TEST(x86_code_and_stacks_have_small_pages_where_flushes_are_timed)
{
    static const char *const probes[] = {"tlb.page", "tlb.shootdown", "tlbi.send", "exit.cpuid"};

    for (size_t i = 0; i < COUNT_OF(probes); i++) {
        struct run *run = test_run(probes[i], "");
        bool flushes = run->job->probe->path & PATH_FLUSH;

        assert_int_equal(in_large_page(run->vm, ABI_CODE_BASE), !flushes);
        assert_int_equal(in_large_page(run->vm, ABI_CPUS_BASE + ABI_KERNEL_STACK_TOP), !flushes);
        test_run_close(run);
    }
}

TEST(x86_only_a_flush_of_one_page_keeps_its_neighbour)
{
    only_in_lab();
    assert_between(per_operation(measure_ok("tlb.page", ""), "guest/neighbours_kept"), 0.5, 1);
    assert_int_equal(number_at(measure_ok("tlb.asid", ""), "guest/neighbours_kept"), 0);
}

TEST(x86_a_full_flush_names_the_exits_that_it_takes)
{
    only_in_lab();

    const json_t *result = measure_ok("tlb.all", "");
    bool amd = !strcmp(test_host()->kind.backend, "svm");

    assert_string_equal(text_at(result, "proof"), "ok");
    assert_contains(text_at(result, "path"), amd ? "2 exits" : "no exit");
}

TEST(x86_the_labs_inject_interrupts_and_pass_an_msr_through)
{
    only_in_lab();

    const json_t *ipi = measure_ok("ipi.halted", "idle=5ms");

    assert_contains(text_at(ipi, "path"), "injected, ");
    assert_between(number_at(ipi, "metrics/sender_exits_per_op"), 1, INFINITY);
    assert_between(number_at(ipi, "metrics/target_exits_per_op"), 1, INFINITY);
    assert_false(has_warning(ipi, "this host is set to"));
    assert_string_equal(text_at(measure_ok("exit.msr-gs-base", ""), "path"),
                        "virtualised, no exit");
}

TEST(x86_a_deadline_within_the_timer_advance_is_warned_of)
{
    only_in_lab();
    assert_true(has_warning(measure_ok("ipi.timer", ""), "may arm none"));
    assert_false(has_warning(measure_ok("ipi.timer", "ahead=10us"), "may arm none"));
}
