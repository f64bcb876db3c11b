/* Where arm64's paths run through Linux 6.12. */
#include "bench/teach/arch.h"

const char *const arch_places[PLACES] = {
    [PLACE_DISPATCH] = "handle_exit",
    [PLACE_RUN_IOCTL] = "kvm_handle_mmio_return",
    [PLACE_HALT] = "kvm_handle_wfx, kvm_vcpu_wfi",
    [PLACE_POLL] = "kvm_vcpu_halt, kvm_vcpu_block",
    [PLACE_SEND] = "vgic_v3_dispatch_sgi or vgic_mmio_write_sgir",
    [PLACE_KICK] = "vgic_queue_irq_unlock, kvm_vcpu_kick",
    [PLACE_INJECT] = "kvm_vgic_flush_hwstate",
    [PLACE_TIMER] = "kvm_bg_timer_expire or kvm_arch_timer_handler",
    [PLACE_IOEVENTFD] = "ioeventfd_write",
    [PLACE_IRQFD] = "irqfd_wakeup",
    [PLACE_SPIN] = "kvm_handle_wfx, kvm_vcpu_on_spin",
};

const char arch_flush_story[] = "drops the entries with no exit; a broadcast TLBI reaches every "
                                "host CPU, and the DSB after it waits for them all";
const char arch_interrupt_story[] =
    "The GIC's virtual CPU interface acknowledges and ends interrupts without an exit. GICv4.1 "
    "also delivers SGIs without one, but sending still traps.";
