/* An IPI for several vCPUs in one command. Each architecture has it in payloads/interrupts.c. */
#pragma once

#include "guest/runtime.h"

#define CLUSTER_IDS 16 /* of an x2APIC cluster, and of a GIC's target list */
#define HYPERCALL_IDS 128

/* Bit n stands for the hardware ID first_id + n. */
struct destination {
    uint64_t first_id, bitmap[2];
};

/* The first is called once, outside any timed region. The method is a cluster or a hypercall. */
void multicast_prepare(void);
void ipi_send_block(const struct destination *to, uint64_t method);
