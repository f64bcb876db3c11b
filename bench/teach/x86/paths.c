/* Where x86's paths run through Linux 6.12. */
#include "bench/teach/arch.h"

const char *const arch_places[PLACES] = {
    [PLACE_DISPATCH] = "vmx_handle_exit or svm_handle_exit",
    [PLACE_RUN_IOCTL] = "kvm_arch_vcpu_ioctl_run",
    [PLACE_HALT] = "kvm_emulate_halt",
    [PLACE_POLL] = "kvm_vcpu_halt, kvm_vcpu_block",
    [PLACE_SEND] = "kvm_apic_send_ipi, __apic_accept_irq",
    [PLACE_KICK] = "kvm_vcpu_kick",
    [PLACE_INJECT] = "kvm_check_and_inject_events",
    [PLACE_TIMER] = "apic_timer_expired",
    [PLACE_IOEVENTFD] = "ioeventfd_write",
    [PLACE_IRQFD] = "irqfd_wakeup",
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
