/* Turning a guest's bad end into a sentence. Nothing that the guest wrote is trusted. */
#pragma once

#include "vmm/state.h"

/*
 * These fill vcpu->error on the vCPU's own thread, and vm->fault if it is the first vCPU to fail.
 * `result` is what KVM_RUN returned.
 */
void diagnose_exit(struct vcpu *vcpu, int result);
void diagnose_call(struct vcpu *vcpu);

/* Appends where a parked vCPU stands, as in "vCPU 1 is halted at halt_until_interrupt+0x2a". */
void diagnose_whereabouts(const struct vcpu *vcpu, char *text, size_t size);

/* With the VM stopped: keeps a built-in guest's code and registers in vm->fault and the message. */
void diagnose_stall(const struct vcpu *vcpu, struct error *error);
