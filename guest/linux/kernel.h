/* What the kernel says of its CPUs and of the events on them. */
#pragma once

#include "guest/linux/abi.h"

/* Fills reply->sharing from sysfs. */
void kernel_describe_cpu(uint32_t cpu, struct linux_reply *reply);

/* Adds the interrupts of the workload's CPUs and its context switches, and sets its CPU time. */
void kernel_count(struct linux_reply *reply);
