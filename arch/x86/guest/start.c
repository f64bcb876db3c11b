/* Start-up. The monitor has already put the vCPU in long mode. */
#include "guest/runtime.h"

PARAMETER(guest_state);

uint64_t own_cr3, own_cr4;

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
        take_linux_state();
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
}
