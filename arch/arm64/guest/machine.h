/* What the first vCPU learns from the device tree, and the start-up that follows from it. */
#pragma once

#include "guest/abi.h"

/* Read inside timed regions, so it shares its cache line with nothing that is written. */
struct machine {
    _Alignas(ABI_CACHE_LINE) bool has_gicv3;
    uint32_t timer_intid;
    uint32_t cpus;
    uint64_t distributor;
    uint64_t gic_cpus; /* GICv3: the first redistributor. GICv2: the CPU interface. */
};
extern struct machine machine;

/* Fills `machine`, and the `position` of every vCPU. */
void discover_machine(void);

/* The first is for one vCPU to call, before each calls the second. */
void gic_start_distributor(void);
void gic_start_cpu(const struct abi_cpu *cpu);
/* Called by the IRQ vectors. */
void gic_handle_interrupt(void);
