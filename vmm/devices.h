/* The monitor's own devices: a null device, whose cost is the exit alone, and the doorbell. */
#pragma once

#include "vmm/state.h"

/* One access of `bytes` (at most 8) to the null device, by whatever route. */
void device_null(const struct vm *vm, bool is_write, void *data, size_t bytes);

/* Answers KVM_EXIT_MMIO. An address with no device is EXIT_FAULT. */
enum exit_type device_mmio(struct vcpu *vcpu);
