/* Splitting samples into parts at the events that fall within them. */
#pragma once

#include "bench/trace/events.h"

/* In the order in which they happen. Each has its meaning, which says where it ends. */
enum part {
    PART_LEAVE_GUEST,
    PART_KERNEL,
    PART_TO_MONITOR,
    PART_MONITOR,
    PART_FROM_MONITOR,
    PART_REENTER_GUEST,

    PART_SENDER_EXIT,
    PART_DELIVERY,
    PART_POLL_WAKE,
    PART_SCHEDULER_WAKE,
    PART_KICK,
    PART_DELIVERY_AND_WAKE,
    PART_UNTIL_PENDING,
    PART_UNTIL_WOKEN,
    PART_UNTIL_SCHEDULED,
    PART_AFTER_SCHEDULED,
    PART_ENTRY,
    PART_HANDLER,
    PART_ACKNOWLEDGE,

    PART_REMAINDER,
    PARTS
};

/* Ticks. The parts of one sample add up to it exactly. */
struct split {
    uint64_t parts[PARTS];
};

/* Each takes a sample's event, and the `count` events that follow it until its end. */
struct split split_exit(const struct event *sample, size_t count);
/* `sender` may be NO_VCPU, for a timer; the vCPU of the sample is then the one that wakes. */
struct split split_wake_up(const struct event *sample, size_t count, uint32_t sender);
#define NO_VCPU UINT32_MAX
