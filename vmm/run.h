/* The run loop: enter the guest, stamp the return, answer the exit, record it, and go back in. */
#pragma once

#include "vmm/state.h"

/* Runs on the vCPU's own thread, and returns ACTION_PARK or ACTION_FAULT. */
enum action vcpu_run(struct vcpu *vcpu);
