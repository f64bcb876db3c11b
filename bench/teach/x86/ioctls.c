/* The ioctls that only x86 makes. */
#include "bench/teach/arch.h"
#include "vmm/text.h"

static void decode_cpuid(const void *argument, char *text, size_t size)
{
    text_append(text, size, "%u leaves", ((const struct kvm_cpuid2 *)argument)->nent);
}

static void decode_msrs(const void *argument, char *text, size_t size)
{
    const struct kvm_msrs *msrs = argument;

    for (uint32_t i = 0; i < msrs->nmsrs; i++)
        text_append(text, size, "%sMSR 0x%x=0x%llx", i ? " " : "", msrs->entries[i].index,
                    msrs->entries[i].data);
}

static void decode_sregs(const void *argument, char *text, size_t size)
{
    const struct kvm_sregs *sregs = argument;

    text_append(text, size, "cr0=0x%llx cr3=0x%llx cr4=0x%llx efer=0x%llx", sregs->cr0, sregs->cr3,
                sregs->cr4, sregs->efer);
}

static void decode_regs(const void *argument, char *text, size_t size)
{
    const struct kvm_regs *regs = argument;

    text_append(text, size, "rip=0x%llx rsp=0x%llx rdi=0x%llx", regs->rip, regs->rsp, regs->rdi);
}

static void decode_filter(const void *argument, char *text, size_t size)
{
    const struct kvm_msr_filter_range *range = ((const struct kvm_msr_filter *)argument)->ranges;

    text_append(text, size, "%u MSRs from 0x%x", range->nmsrs, range->base);
}

const struct ioctl_note arch_ioctl_notes[] = {
    {KVM_GET_SUPPORTED_CPUID, "Which processor features KVM can offer to a guest.", decode_cpuid},
    {KVM_GET_MSRS, "Some features are listed in MSRs, not in CPUID.", decode_msrs},
    {KVM_SET_TSS_ADDR, "Three pages that older Intel processors need to run real mode."},
    {KVM_CREATE_IRQCHIP, "Puts the PIC, the I/O APIC and each vCPU's local APIC in the kernel."},
    {KVM_X86_SET_MSR_FILTER, "Takes MSRs away from KVM, so that they reach the monitor.",
     decode_filter},
    {KVM_SET_CPUID2,
     "What CPUID will answer on this vCPU: its features, and its place in the topology.",
     decode_cpuid},
    {KVM_GET_SREGS, "The control and segment registers as after a reset, to be changed.",
     decode_sregs},
    {KVM_SET_SREGS,
     "Straight into 64-bit mode, on page tables that the monitor built: no firmware runs.",
     decode_sregs},
    {KVM_SET_REGS, "The first instruction, the stack, and the first argument.", decode_regs},
    {KVM_GET_REGS, "Where the vCPU stands.", decode_regs},
    {KVM_GET_TSC_KHZ, "The rate of the guest's counter, to turn its ticks into time."},
    {0},
};
