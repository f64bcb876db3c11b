/* What the teaching commands say about x86. The functions are those of Linux 6.12. */
#include "bench/teach/arch.h"

#include <fnmatch.h>
#include <inttypes.h>

const char *const arch_places[PLACES] = {
    [PLACE_DISPATCH] = "vmx_handle_exit or svm_handle_exit",
    [PLACE_RUN_IOCTL] = "kvm_arch_vcpu_ioctl_run",
    [PLACE_HALT] = "kvm_emulate_halt",

    [PLACE_SEND] = "kvm_apic_send_ipi, __apic_accept_irq",
    [PLACE_KICK] = "kvm_vcpu_kick",
    [PLACE_INJECT] = "kvm_check_and_inject_events",
    [PLACE_TIMER] = "apic_timer_expired",

    [PLACE_FLUSH] = "kvm_mmu_invlpg, kvm_set_cr3, kvm_set_cr4",
    [PLACE_PREEMPT] = "kvm_steal_time_set_preempted",
    [PLACE_DEFERRED_FLUSH] = "record_steal_time, kvm_vcpu_flush_tlb_guest",
    [PLACE_SPIN] = "kvm_vcpu_on_spin",
};

const char arch_flush_story[] = "with EPT or NPT, drops this CPU's entries by itself; with shadow "
                                "paging, exits so that KVM can follow";
const char arch_interrupt_story[] =
    "APICv and AVIC deliver to a running vCPU without an exit; IPI virtualisation and AVIC remove "
    "the sender's exit too.";

const char arch_doorbell_name[] = "doorbell (KVM_EXIT_IO)";

const struct named arch_ioctl_reasons[] = {
    {KVM_GET_SUPPORTED_CPUID, "Which processor features KVM can offer to a guest."},
    {KVM_GET_MSRS, "Some features are listed in MSRs, not in CPUID."},
    {KVM_SET_MSRS, "Gives an MSR its first value, as a kernel would while it boots."},
    {KVM_SET_TSS_ADDR, "Three pages that older Intel processors need to run real mode."},
    {KVM_CREATE_IRQCHIP, "Puts the PIC, the I/O APIC and each vCPU's local APIC in the kernel."},
    {KVM_X86_SET_MSR_FILTER, "Takes MSRs away from KVM, so that they reach the monitor."},
    {KVM_SET_CPUID2,
     "What CPUID will answer on this vCPU: its features, and its place in the topology."},
    {KVM_GET_SREGS, "The control and segment registers as after a reset, to be changed."},
    {KVM_SET_SREGS,
     "Straight into 64-bit mode, on page tables that the monitor built: no firmware runs."},
    {KVM_SET_REGS, "The first instruction, the stack, and the first argument."},
    {KVM_GET_REGS, "Where the vCPU stands."},
    {KVM_GET_TSC_KHZ, "The rate of the guest's counter, to turn its ticks into time."},
    {0},
};

struct phrase arch_ioctl_argument(const struct kvm_call *call)
{
    const void *argument = (const void *)call->argument;
    const struct kvm_cpuid2 *cpuid = argument;
    const struct kvm_msrs *msrs = argument;
    const struct kvm_sregs *sregs = argument;
    const struct kvm_regs *regs = argument;
    const struct kvm_msr_filter *filter = argument;

    switch (call->request) {
    case KVM_GET_SUPPORTED_CPUID:
    case KVM_SET_CPUID2:
        return phrase_of("%u leaves", cpuid->nent);
    case KVM_GET_MSRS:
    case KVM_SET_MSRS:
        return phrase_of("MSR 0x%x=0x%llx%s", msrs->entries[0].index, msrs->entries[0].data,
                         msrs->nmsrs > 1 ? " ..." : "");
    case KVM_GET_SREGS:
    case KVM_SET_SREGS:
        return phrase_of("cr0=0x%llx cr3=0x%llx cr4=0x%llx efer=0x%llx", sregs->cr0, sregs->cr3,
                         sregs->cr4, sregs->efer);
    case KVM_GET_REGS:
    case KVM_SET_REGS:
        return phrase_of("rip=0x%llx rsp=0x%llx rdi=0x%llx", regs->rip, regs->rsp, regs->rdi);
    case KVM_X86_SET_MSR_FILTER:
        return phrase_of("%u MSRs from 0x%x", filter->ranges->nmsrs, filter->ranges->base);
    default:
        return phrase_of("%#" PRIxPTR, call->argument);
    }
}

/* KVM's fast path for ports leaves RIP at the instruction; its emulator moves on after a write. */
enum cause arch_cause_of_return(const struct vcpu *vcpu, const struct code *code, uint64_t pc)
{
    const struct kvm_run *run = vcpu->run;
    struct instruction next = code_at(code, pc);

    switch (run->exit_reason) {
    case KVM_EXIT_IO:
        return run->io.direction == KVM_EXIT_IO_IN || instruction_is(&next, "out*")
                   ? CAUSE_AT_PC
                   : CAUSE_BEFORE_PC;
    case KVM_EXIT_MMIO:
        return run->mmio.is_write ? CAUSE_BEFORE_PC : CAUSE_AT_PC;
    case KVM_EXIT_HLT:
        return CAUSE_BEFORE_PC;
    default:
        return CAUSE_AT_PC;
    }
}

/* VMX's names are in capitals and SVM's are not. Most exits are faults, and a few are traps. */
enum cause arch_cause_of_exit(const char *reason)
{
    static const char *const traps =
        "@(APIC_WRITE|EOI_INDUCED|TPR_BELOW_THRESHOLD|avic_incomplete_ipi|write_cr*_trap)";
    static const char *const events = "@(EXTERNAL_INTERRUPT|*_WINDOW|PREEMPTION_TIMER|INIT_SIGNAL|"
                                      "PML_FULL|interrupt|vintr|nmi|smi|init)";

    if (!fnmatch(events, reason, FNM_EXTMATCH))
        return CAUSE_ELSEWHERE;
    return fnmatch(traps, reason, FNM_EXTMATCH) ? CAUSE_AT_PC : CAUSE_BEFORE_PC;
}
