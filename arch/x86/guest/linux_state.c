/*
 * The control state that Linux gives a CPU. KVM switches a register at an exit only where the guest
 * has turned it on, or where its value differs from the host's, so this state is part of the price.
 */
#include "arch/x86/guest/cpu.h"

#define LEAF_VENDOR 0x0
#define LEAF_FEATURES 0x1
#define LEAF_MORE_FEATURES 0x7
#define LEAF_XSAVE 0xd
#define LEAF_EXTENDED_FEATURES 0x80000001
#define FEATURES_ECX_XSAVE (1U << 26)
#define MORE_FEATURES_EBX_INVPCID (1U << 10)
#define MORE_FEATURES_ECX_PKU (1U << 3)
#define MORE_FEATURES_EDX_SPEC_CTRL (1U << 26)
#define MORE_FEATURES_EDX_ARCH_CAPABILITIES (1U << 29)
#define MORE_FEATURES_2_EDX_BHI_CTRL (1U << 4)
#define EXTENDED_EDX_NX (1U << 20)

/* Linux's values, which are a Linux host's too. */
#define LINUX_STAR 0x0023001000000000ULL
#define LINUX_FMASK 0x257fd5
#define LINUX_PKRU 0x55555554 /* denies every key but 0 */

bool flushes_all_by_invpcid;

/* Older kernels offer half of AMX to a process that has not asked for it; XCR0 takes both or none.
 */
static void enable_xsave(void)
{
    uint32_t components = cpuid(LEAF_XSAVE, 0).eax;

    if ((components & XCR0_AMX) != XCR0_AMX)
        components &= ~XCR0_AMX;
    write_cr4(read_cr4() | CR4_OSFXSR | CR4_OSXMMEXCPT | CR4_OSXSAVE);
    __asm__ volatile("xsetbv" : : "c"(0), "a"(components), "d"(0));
}

static void enable_protection_keys(void)
{
    write_cr4(read_cr4() | CR4_PKE);
    __asm__ volatile("wrpkru" : : "a"(LINUX_PKRU), "c"(0), "d"(0) : "memory");
}

/* With enhanced IBRS, Linux sets SPEC_CTRL once and leaves it so. */
static void enable_enhanced_ibrs(void)
{
    uint64_t capabilities = rdmsr(MSR_IA32_ARCH_CAPABILITIES);
    bool stops_bhi = cpuid(LEAF_MORE_FEATURES, 2).edx & MORE_FEATURES_2_EDX_BHI_CTRL &&
                     !(capabilities & ARCH_CAP_BHI_NO);

    if (capabilities & ARCH_CAP_IBRS_ALL)
        wrmsr(MSR_IA32_SPEC_CTRL, SPEC_CTRL_IBRS | (stops_bhi ? SPEC_CTRL_BHI_DIS_S : 0));
}

void take_linux_state(void)
{
    bool has_more = cpuid(LEAF_VENDOR, 0).eax >= LEAF_MORE_FEATURES;
    struct cpuid more = has_more ? cpuid(LEAF_MORE_FEATURES, 0) : (struct cpuid){0};
    bool has_nx = cpuid(LEAF_EXTENDED_FEATURES, 0).edx & EXTENDED_EDX_NX;

    wrmsr(MSR_STAR, LINUX_STAR);
    wrmsr(MSR_FMASK, LINUX_FMASK);
    wrmsr(MSR_EFER, rdmsr(MSR_EFER) | EFER_SCE | (has_nx ? EFER_NX : 0));
    if (cpuid(LEAF_FEATURES, 0).ecx & FEATURES_ECX_XSAVE)
        enable_xsave();
    if (more.ecx & MORE_FEATURES_ECX_PKU)
        enable_protection_keys();
    if (more.edx & MORE_FEATURES_EDX_SPEC_CTRL && more.edx & MORE_FEATURES_EDX_ARCH_CAPABILITIES)
        enable_enhanced_ibrs();
    flushes_all_by_invpcid = more.ebx & MORE_FEATURES_EBX_INVPCID;
}
