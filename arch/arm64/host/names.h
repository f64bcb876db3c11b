/* What the shared probe rows need to know about arm64. */
#pragma once

#define ARCH_HALT_EXITS "wfi_exit_stat"
#define ARCH_HYPERCALL_EXITS "hvc_exit_stat"
#define ARCH_REGISTER_EXITS "sysreg_exits"
#define ARCH_PAGE_FAULTS "exits" /* no counter is for stage-2 faults alone */
#define ARCH_LOCAL_IRQCHIP "kernel"

/* Whether halts exit unless we ask otherwise; if not, the end of a warning that says why. */
#define ARCH_HALTS_ALWAYS_EXIT false
#define ARCH_OR_HALTS_STAY "; or WFI is not trapped, owing to sgi=direct or kvm-arm.wfi_trap_policy"

/* Who can send an IPI from user mode: nobody, as a GICv3's registers are for EL1. */
#define ARCH_USER_IPIS 0
