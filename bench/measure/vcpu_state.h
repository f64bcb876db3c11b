/*
 * Telling the guest which of its vCPUs run: the host's half of the paravirtual TLB flush.
 * guest/payloads/flush.c is the guest's half, and docs/reference/studies.md explains both.
 */
#pragma once

#include "vmm/vm.h"

/* Who tells the guest whether a vCPU runs. */
#define VCPU_STATES(X)                                                                          \
    X(VCPU_STATE_OFF, "off")                                                                    \
    X(VCPU_STATE_UNREGISTERED, "unregistered") /* the monitor could, and checks at each exit */ \
    X(VCPU_STATE_REGISTERED, "registered")     /* the monitor does */                           \
    X(VCPU_STATE_STEAL_TIME, "steal-time")     /* KVM does */
enum vcpu_state {
    VCPU_STATES(ABI_ENUMERATOR)
};

struct vcpu_state_config {
    enum vcpu_state publisher;
    uint64_t away_ns;       /* how long a dismissed vCPU stays descheduled */
    bool exit_clears_flush; /* a known flaw, for showing that the check notices */
};

/* Whether the VM needs vcpu_state_run() as its `run` hook. */
bool vcpu_state_wanted(const struct vcpu_state_config *config);

/* KVM_RUN, with the bookkeeping on either side. Returns, and leaves errno, as the ioctl does. */
int vcpu_state_run(const struct vcpu_state_config *config, struct vcpu *vcpu);
