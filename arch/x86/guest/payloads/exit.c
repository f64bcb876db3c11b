/* Exits that only x86 has. */
#include "guest/runtime.h"

#define HYPERCALL_UNASSIGNED 0 /* KVM counts it, and returns an error at once */
#define IOAPIC_IOREGSEL IOAPIC_MMIO_BASE

PARAMETER(bus);

TIMED_PAYLOAD(exit_cpuid, cpuid(0, 0))

PAYLOAD(exit_hypercall)
{
    bool amd = is_amd();

    while (sampling(cpu)) {
        if (amd)
            TIME_VARIANT(cpu, "on AMD", hypercall(true, HYPERCALL_UNASSIGNED, 0, 0, 0, 0));
        else
            TIME_VARIANT(cpu, "on Intel", hypercall(false, HYPERCALL_UNASSIGNED, 0, 0, 0, 0));
    }
}

TIMED_PAYLOAD(exit_pio, out_anything(ABI_PORT_NULL))
BARE_PAYLOAD(exit_pio, out_anything(ABI_PORT_NULL))

PAYLOAD(exit_pio_read)
{
    guest_assert(inl(ABI_PORT_NULL) == ABI_NULL_VALUE, 0);
    while (sampling(cpu))
        TIME(cpu, inl(ABI_PORT_NULL));
}
BARE_PAYLOAD(exit_pio_read, inl(ABI_PORT_NULL))

TIMED_PAYLOAD(exit_pio_kernel, outb(PIC_ELCR_PORT, 0))
TIMED_PAYLOAD(exit_pio_kernel_read, inb(PIC_ELCR_PORT))
TIMED_PAYLOAD(exit_mmio_kernel, mmio_read(IOAPIC_IOREGSEL))

/* A device's doorbell, in memory or at a port. */
PAYLOAD(exit_eventfd)
{
    while (sampling(cpu)) {
        if (param_bus == BUS_PORT)
            TIME_VARIANT(cpu, "with bus=port", outb(ABI_PORT_NULL, ABI_EVENTFD_DATA));
        else
            TIME(cpu, mmio_write(ABI_MMIO_NULL, ABI_EVENTFD_DATA));
    }
}

TIMED_PAYLOAD(exit_pm_timer, inl(ABI_PORT_PM_TIMER))
BARE_PAYLOAD(exit_pm_timer, inl(ABI_PORT_PM_TIMER))

TIMED_PAYLOAD(exit_msr, rdmsr(MSR_IA32_TSC_ADJUST))
TIMED_PAYLOAD(exit_msr_write, wrmsr(MSR_IA32_TSC_ADJUST, 0))
TIMED_PAYLOAD(exit_msr_gs_base, wrmsr(MSR_KERNEL_GS_BASE, 0))
TIMED_PAYLOAD(exit_msr_tsx_ctrl, wrmsr(MSR_IA32_TSX_CTRL, 0))
TIMED_PAYLOAD(exit_msr_ibpb, wrmsr(MSR_IA32_PRED_CMD, PRED_CMD_IBPB))
TIMED_PAYLOAD(exit_msr_ibrs,
              (wrmsr(MSR_IA32_SPEC_CTRL, SPEC_CTRL_IBRS), wrmsr(MSR_IA32_SPEC_CTRL, 0)))

PAYLOAD(exit_msr_monitor)
{
    guest_assert(rdmsr(ABI_MSR_NULL) == ABI_NULL_VALUE, 0);
    while (sampling(cpu))
        TIME(cpu, rdmsr(ABI_MSR_NULL));
}
BARE_PAYLOAD(exit_msr_monitor, rdmsr(ABI_MSR_NULL))

PAYLOAD(exit_cr0)
{
    uint64_t cr0 = read_cr0();

    while (sampling(cpu))
        TIME(cpu, (write_cr0(cr0 & ~CR0_WP), write_cr0(cr0)));
}

PAYLOAD(exit_cr4)
{
    uint64_t cr4 = read_cr4();

    while (sampling(cpu))
        TIME(cpu, (write_cr4(cr4 & ~CR4_PGE), write_cr4(cr4)));
}

TIMED_PAYLOAD(exit_cr8_read, read_cr8())
TIMED_PAYLOAD(exit_cr8_write, write_cr8(0))
TIMED_PAYLOAD(exit_debug_register, write_dr7(DR7_FIXED))
TIMED_PAYLOAD(exit_wbinvd, __asm__ volatile("wbinvd" ::: "memory"))
TIMED_PAYLOAD(exit_invd, __asm__ volatile("invd" ::: "memory"))

TIMED_PAYLOAD(hlt_user, __asm__ volatile("hlt" ::: "memory"))
BARE_PAYLOAD(hlt_user, __asm__ volatile("hlt" ::: "memory"))
