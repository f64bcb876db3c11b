/* What an architecture tells the teaching commands, in bench/teach/NAME/arch.c. */
#pragma once

#include "bench/teach/code.h"
#include "vmm/vm.h"

/* The places in the kernel that `explain` points to, where the architectures differ. */
enum place {
    PLACE_NONE,
    PLACE_DISPATCH,
    PLACE_HANDLER, /* the row's `handler` */
    PLACE_RUN_IOCTL,
    PLACE_HALT,

    PLACE_SEND,
    PLACE_KICK,
    PLACE_INJECT,
    PLACE_TIMER,

    PLACE_FLUSH,
    PLACE_PREEMPT,
    PLACE_DEFERRED_FLUSH,
    PLACE_SPIN,
    PLACES
};
extern const char *const arch_places[PLACES];

/* What the hardware does with a TLB flush, and which features remove an interrupt's exits. */
extern const char arch_flush_story[], arch_interrupt_story[];

/* A number with its name or its explanation. A list of them ends with an empty one. */
struct named {
    uint64_t number;
    const char *text;
};

static inline const char *text_for(const struct named *list, uint64_t number)
{
    while (list->text && list->number != number)
        list++;
    return list->text;
}

/* Why the monitor makes each ioctl of this architecture, and the argument of one that succeeded. */
extern const struct named arch_ioctl_reasons[];
struct phrase arch_ioctl_argument(const struct kvm_call *call);

/* What the exit for the guest's doorbell is called. */
extern const char arch_doorbell_name[];

/* Where the saved PC stands, relative to the instruction that caused an exit. */
enum cause {
    CAUSE_AT_PC,
    CAUSE_BEFORE_PC,
    CAUSE_ELSEWHERE /* an interrupt or a signal: no instruction is to blame */
};
/* For a vCPU that KVM_RUN has just left; and for a reason as kvm_exit's tracepoint names it. */
enum cause arch_cause_of_return(const struct vcpu *vcpu, const struct code *code, uint64_t pc);
enum cause arch_cause_of_exit(const char *reason);
