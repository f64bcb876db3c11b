/* A process for each of a group's VMs, and on request a memory cgroup for each process. */
#pragma once

#include "bench/measure/group.h"

/* start_processes() reads these from its job's settings. */
extern const struct parameter parameter_cgroup, parameter_limit;

/*
 * A measurement's `start_vms`. Adds the metrics major_faults, start_ns and monitor_private_bytes;
 * with cgroups, also pages_scanned and pages_reclaimed. Leaves no process or cgroup behind.
 */
void start_processes(struct group *group);

/* In cgroups.c. Refuses a parent whose children would have no memory controller. */
int cgroup_check_parent(const char *parent, struct error *error);

/* `path` has room for PATH_MAX, and `limit` is zero for none. Remove it with rmdir(). */
void cgroup_name(char *path, const char *parent, pid_t owner, uint32_t index);
int cgroup_create(const char *path, uint64_t limit, struct error *error);
int cgroup_enter(const char *path, struct error *error);
