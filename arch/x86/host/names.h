/* What the shared probe rows need to know about x86. */
#pragma once

#define ARCH_HALT_EXITS "halt_exits"
#define ARCH_HYPERCALL_EXITS "hypercalls"
#define ARCH_REGISTER_EXITS "msr_write_exits"
#define ARCH_PAGE_FAULTS "kvm.pf_taken" /* a source of evidence */
#define ARCH_LOCAL_IRQCHIP "split"

/* Whether halts exit unless we ask otherwise; if not, the end of a warning that says why. */
#define ARCH_HALTS_ALWAYS_EXIT true
#define ARCH_OR_HALTS_STAY ""

/* Who can send an IPI from user mode: the xAPIC's registers are memory. */
#define ARCH_USER_IPIS SENDERS
