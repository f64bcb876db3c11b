/* How a guest's time-stamp counter relates to the host's. */
#pragma once

#include "vmm/state.h"

/* The guest's TSC minus the host's. False if this kernel cannot say. */
bool x86_tsc_offset(const struct vcpu *vcpu, int64_t *offset);
