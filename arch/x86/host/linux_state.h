/*
 * The control state that Linux gives a CPU. KVM switches a register at an exit only where the guest
 * has turned it on, or where its value differs from the host's, so this state is part of the price.
 */
#pragma once

#include "vmm/arch.h"

/* Sets the MSRs, and adds to EFER in `sregs`. XSAVE and protection keys are left to the guest. */
int x86_set_linux_state(const struct vcpu *vcpu, struct kvm_sregs *sregs, struct error *error);
