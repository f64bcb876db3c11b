/* The inline half of vmm/arch.h for arm64. */
#pragma once

#include <stdint.h>

#include "arch/arm64/abi.h"

#define ARM64_FEATURE_GICV2 1U      /* even if the host has a GICv3 */
#define ARM64_FEATURE_DIRECT_SGI 2U /* the guest will ask for GICv4.1's delivery of SGIs */

#define ARCH_DEVICE_GSI ARM64_DEVICE_SPI /* KVM routes GSI n to SPI n unless told otherwise */

/* KVM has neither of these, and the hardware broadcasts a TLBI. */
#define ARCH_NO_PV_FLUSH 0
#define ARCH_NO_PV_SPINLOCKS 0
#define ARCH_FLUSHES_BY_IPI false

/* Without the ISB the counter may be read early. */
static inline uint64_t host_counter(void)
{
    uint64_t ticks;

    __asm__ volatile("isb; mrs %0, cntvct_el0" : "=r"(ticks) : : "memory");
    return ticks;
}
