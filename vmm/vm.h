/* Creating and destroying a VM, in the order that KVM demands. */
#pragma once

#include "vmm/kvm.h"
#include "vmm/state.h"

/* Builds a VM with every vCPU parked at the guest's entry. Nothing is held after a failure. */
int vm_create(const struct kvm *kvm, const struct vm_config *config, const struct vm_hooks *hooks,
              struct vm **created, struct error *error);

/* Stops it if need be. Accepts NULL. */
void vm_destroy(struct vm *vm);
