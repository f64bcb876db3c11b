/* Start-up. The monitor has already put the vCPU in long mode. */
#include "guest/runtime.h"

#define LEAF_FEATURES 0x1
#define LEAF_MORE_FEATURES 0x7
#define LEAF_XSAVE 0xd
#define FEATURES_ECX_XSAVE (1U << 26)
#define MORE_FEATURES_EBX_INVPCID (1U << 10)
#define MORE_FEATURES_ECX_PKU (1U << 3)

#define LINUX_PKRU 0x55555554 /* denies every key but 0 */

PARAMETER(guest_state);

uint64_t own_cr3, own_cr4;
bool flushes_all_by_invpcid;

/*
 * The part of Linux's state that the monitor leaves to us. It follows our own CPUID, as Linux does:
 * PVM shows a guest these features although KVM_GET_SUPPORTED_CPUID lacks them.
 */
static void enable_extended_state(void)
{
    bool has_xsave = cpuid(LEAF_FEATURES, 0).ecx & FEATURES_ECX_XSAVE;
    bool has_keys = cpuid(LEAF_MORE_FEATURES, 0).ecx & MORE_FEATURES_ECX_PKU;
    uint32_t components = cpuid(LEAF_XSAVE, 0).eax;

    /* Older kernels offer half of AMX to a process that has not asked; XCR0 takes both or none. */
    if ((components & XCR0_AMX) != XCR0_AMX)
        components &= ~XCR0_AMX;
    write_cr4(read_cr4() | (has_xsave ? CR4_OSFXSR | CR4_OSXMMEXCPT | CR4_OSXSAVE : 0) |
              (has_keys ? CR4_PKE : 0));
    if (has_xsave)
        __asm__ volatile("xsetbv" : : "c"(0), "a"(components), "d"(0));
    if (has_keys)
        __asm__ volatile("wrpkru" : : "a"(LINUX_PKRU), "c"(0), "d"(0) : "memory");
}

static void enable_apic(void)
{
    if (param_apic == APIC_X2APIC)
        wrmsr(MSR_IA32_APIC_BASE, rdmsr(MSR_IA32_APIC_BASE) | APIC_BASE_EXTD);
    apic_write(APIC_SVR, APIC_SVR_ENABLE | VECTOR_SPURIOUS);
    apic_write(APIC_LVT_TIMER, APIC_LVT_TSC_DEADLINE | VECTOR_TIMER);
}

void arch_start(struct cpu *cpu)
{
    decode_position(&cpu->abi.position);
    if (param_guest_state == GUEST_STATE_LINUX && cpu->abi.role != ROLE_IDLE)
        enable_extended_state();
    /* Each APIC that is enabled makes KVM rebuild its map of them all. */
    if (boot->has_irqchip && cpu->abi.role != ROLE_IDLE)
        enable_apic();
    guest_start(cpu);
}

void arch_prepare_tlb(struct cpu *cpu)
{
    (void)cpu;
    if (param_pcid != PCID_OFF) {
        write_cr4(read_cr4() | CR4_PCIDE);
        write_cr3(read_cr3() | OWN_PCID);
    }
    own_cr3 = read_cr3();
    own_cr4 = read_cr4();
    flushes_all_by_invpcid = param_guest_state == GUEST_STATE_LINUX &&
                             cpuid(LEAF_MORE_FEATURES, 0).ebx & MORE_FEATURES_EBX_INVPCID;
}
