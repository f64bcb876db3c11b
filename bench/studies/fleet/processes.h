/* A process for each of a group's VMs, and on request a memory cgroup for each process. */
#pragma once

#include "bench/measure/group.h"

/* start_processes() reads these from its job's settings. */
extern const struct parameter parameter_cgroup, parameter_limit;

/* Refuses a version 2 cgroup whose children would have no memory controller. */
int cgroup_check_parent(const char *parent, struct error *error);

/*
 * A measurement's `start_vms`. Adds the metrics major_faults, start_ns and monitor_private_bytes;
 * with cgroups, also pages_scanned and pages_reclaimed. Leaves no process or cgroup behind.
 */
void start_processes(struct group *group);
