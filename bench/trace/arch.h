/* What an architecture provides to the timeline, in bench/trace/NAME/tracepoints.c. */
#pragma once

#include "vmm/vm.h"

/* The names that differ between the architectures' tracepoints. */
struct tracepoint_names {
    const char *exit_class, *exit_code, *exit_pc; /* fields of kvm_exit */
    const char *interrupt;                        /* the tracepoint of a pending interrupt */
    const char *interrupt_vcpu;  /* its field with the argument of KVM_CREATE_VCPU */
    const char *interrupt_level; /* NULL if it reports no falling edges */
};
extern const struct tracepoint_names arch_tracepoints;

/* An entry in one of the symbol tables of kvm_exit's print format. */
struct exit_symbol {
    unsigned table;
    uint64_t value;
};
struct exit_symbol arch_exit_symbol(uint64_t exit_class, uint64_t exit_code);

/* A filter for kvm_exit that matches MSR writes, or trapped system registers. */
const char *arch_register_exit_filter(const char *backend);

/* The guest's counter minus the host's lies within these. */
struct offset_bounds {
    int64_t low, high;
};

/* Asks KVM about a parked vCPU. False if it does not tell. */
bool arch_counter_offset(const struct vcpu *vcpu, struct offset_bounds *bounds);
