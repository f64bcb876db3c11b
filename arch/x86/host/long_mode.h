/* The descriptor tables and registers with which a vCPU starts in 64-bit mode. */
#pragma once

#include "arch/x86/host/state.h"

/* The first is called once for the VM, and then the second for each vCPU. */
int x86_build_tables(struct vm *vm, struct error *error);
int x86_enter_long_mode(struct vcpu *vcpu, struct error *error);
