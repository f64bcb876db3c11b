/* KVM's interrupt controller, which is a device with a descriptor of its own. */
#pragma once

#include "arch/arm64/host/state.h"

/* The version that such a VM gets. */
enum gic_version vgic_version(const struct kvm *kvm, const struct vm_config *config);
int vgic_check(const struct kvm *kvm, const struct vm_config *config, struct error *error);
/* The first comes before any vCPU is created, and the second after all of them. */
int vgic_create(struct vm *vm, struct error *error);
int vgic_finish(struct vm *vm, struct error *error);
