/* What the kernel says of its CPUs and of the events on them. */
#pragma once

#include <stddef.h>

#include "guest/linux/abi.h"

/* Fills reply->sharing from sysfs. */
void kernel_describe_cpu(uint32_t cpu, struct linux_reply *reply);

/* Adds up the numbers on the lines of a file in /proc that hold `key`, as in "Threads: 2". */
uint64_t kernel_sum_of(const char *path, const char *key);

/* Adds the interrupts of the workload's CPUs and its context switches, and sets its CPU time. */
void kernel_count(struct linux_reply *reply);

/* The release, and then a line "NAME: VALUE" for each setting that changes what work costs. */
void kernel_describe(char *text, size_t size);

/* As setup.thp says. Left alone, Linux turns them off in a guest with little memory. */
void kernel_set_huge_pages(void);
