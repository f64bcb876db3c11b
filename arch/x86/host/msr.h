/* Reading and writing one MSR from the monitor. */
#pragma once

#include "vmm/state.h"

/* `fd` is a vCPU's, or that of /dev/kvm for an MSR that describes the host's features. */
int x86_get_msr(const struct kvm *kvm, int fd, uint32_t index, uint64_t *value,
                struct error *error);
int x86_set_msr(const struct vcpu *vcpu, uint32_t index, uint64_t value, struct error *error);
