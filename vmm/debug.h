/* Looking into a vCPU that is out of KVM_RUN. Each architecture has these in host/debug.c. */
#pragma once

#include "vmm/state.h"

int arch_read_registers(const struct vcpu *vcpu, struct registers *registers, struct error *error);

/*
 * Makes the vCPU's next instruction end in EXIT_DEBUG. Where a step does not enter an interrupt's
 * handler, the first few of `stops` are breakpoints too.
 */
int arch_single_step(const struct vcpu *vcpu, const uint64_t *stops, size_t count,
                     struct error *error);
