/* Waiting for vCPUs, but never for ever. */
#pragma once

#include "vmm/state.h"

struct watchdog {
    uint64_t stall_ns;    /* how long the guest may go without speaking to the monitor */
    uint64_t deadline_ns; /* on monotonic_ns(), for the whole run; zero for none */
    int cancel_fd;        /* becomes readable to cancel; negative for none */
    uint64_t paused_ns;   /* grows by the time that the process was stopped or starved */
};

/*
 * Waits until every awaited vCPU has parked. After a fault, a time-out or a cancellation it stops
 * the VM and fails; a time-out says where the vCPUs were. A pause does not count against either
 * limit.
 */
int vm_wait(struct vm *vm, struct watchdog *watchdog, struct error *error);
