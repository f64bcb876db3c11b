/* What a vCPU's CPUID offers, as KVM holds it. */
#include <sys/ioctl.h>

#include "arch/x86/topology/cpuid.h"
#include "bench/measure/run.h"
#include "tests/support/measure.h"

#define LEAF_FEATURES 0x1
#define LEAF_AMD_EXTENSIONS 0x80000001
#define ECX_X2APIC (1U << 21)
#define ECX_SVM (1U << 2)

static uint32_t offered_ecx(const char *assignments, uint32_t leaf)
{
    union {
        struct kvm_cpuid2 list;
        char room[sizeof(struct kvm_cpuid2) + CPUID_MAX_LEAVES * sizeof(struct kvm_cpuid_entry2)];
    } buffer = {.room = {0}};

    struct run *run = test_run("control.empty", assignments);
    buffer.list.nent = CPUID_MAX_LEAVES;
    assert_int_equal(ioctl(run->vm->vcpus[0].fd, KVM_GET_CPUID2, &buffer), 0);
    test_run_close(run);
    for (uint32_t i = 0; i < buffer.list.nent; i++)
        if (buffer.list.entries[i].function == leaf)
            return buffer.list.entries[i].ecx;
    require(false, "there is no leaf 0x%x", leaf);
    return 0;
}

TEST(x86_nothing_unused_is_offered_that_would_turn_avic_off)
{
    assert_true(offered_ecx("apic=x2apic", LEAF_FEATURES) & ECX_X2APIC);
    assert_false(offered_ecx("apic=xapic", LEAF_FEATURES) & ECX_X2APIC);
    assert_false(offered_ecx("", LEAF_AMD_EXTENSIONS) & ECX_SVM);
}
