/* The inline half of vmm/arch.h for x86. */
#pragma once

#include <stdint.h>

#define X86_FEATURE_MONITOR_MSR 1U  /* accesses to ABI_MSR_NULL exit to the monitor */
#define X86_FEATURE_XAPIC_ONLY 2U   /* the x2APIC is not offered */
#define X86_FEATURE_NO_PV_FLUSH 4U  /* KVM_FEATURE_PV_TLB_FLUSH is not offered */
#define X86_FEATURE_NO_PV_UNHALT 8U /* nor KVM_FEATURE_PV_UNHALT, which PV spinlocks need */
#define X86_FEATURE_NO_INVPCID 16U  /* nor INVPCID */
#define X86_FEATURE_NO_APICV 32U    /* KVM uses neither APICv nor AVIC */
#define X86_FEATURE_LINUX_STATE 64U /* the embedded guest starts with Linux's control state */

#define ARCH_NO_PV_FLUSH X86_FEATURE_NO_PV_FLUSH
#define ARCH_NO_PV_SPINLOCKS X86_FEATURE_NO_PV_UNHALT
#define ARCH_FLUSHES_BY_IPI true

/* No fence: it is read next to a system call, and nothing is reordered across a change of ring. */
static inline uint64_t host_counter(void)
{
    return __builtin_ia32_rdtsc();
}
