/* An arm64 VM: its address space, its device tree and its vCPUs. */
#pragma once

#include "arch/arm64/host/state.h"

/* Where the first vCPU starts, and with what argument. The others start where PSCI tells them. */
int arm64_set_entry(const struct vcpu *vcpu, uint64_t pc, uint64_t x0, struct error *error);
