/* Start-up. The monitor has already put the vCPU in long mode. */
#include "arch/x86/topology/leaves.h"
#include "guest/runtime.h"

#define LINUX_PKRU 0x55555554 /* denies every key but 0 */

PARAMETER(guest_state);

uint64_t own_cr3, own_cr4;
bool flushes_all_by_invpcid;

/* With guest-state=linux the monitor has turned these on, and they get the values that Linux gives.
 */
static void fill_extended_state(void)
{
    uint64_t cr4 = read_cr4();

    if (cr4 & CR4_OSXSAVE) {
        uint32_t components = cpuid(LEAF_XSAVE, 0).eax;

        /* Older kernels offer half of AMX to a process that has not asked; XCR0 takes both or none.
         */
        if ((components & XCR0_AMX) != XCR0_AMX)
            components &= ~XCR0_AMX;
        __asm__ volatile("xsetbv" : : "c"(0), "a"(components), "d"(0));
    }
    if (cr4 & CR4_PKE)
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
    if (cpu->abi.role != ROLE_IDLE)
        fill_extended_state();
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
