/* How much memory and CPU time the host and our cgroups leave us. */
#pragma once

#include "vmm/util.h"

/* In bytes: the least that the host and this process's cgroups have left. Infinity if unknown. */
double free_memory(void);

/* What one cgroup, v1 or v2, has left below its own limit. Its page cache counts as free. */
double cgroup_free_memory(const char *group);

/* The number after `key` at the start of a line, as in meminfo and memory.stat. NAN if missing. */
double file_field(const char *folder, const char *file, const char *key);

/*
 * The tightest CPU quota on a process, in CPUs, or infinity. `membership` is its cgroup file in
 * /proc, and `root` is where cgroups are mounted.
 */
double cgroup_cpu_quota(const char *membership, const char *root);

/* The same for any limit, given how to read it from one group's folder. */
typedef double group_limit(const char *group);
double cgroup_tightest(const char *membership, const char *root, const char *controller,
                       group_limit *limit_of);
