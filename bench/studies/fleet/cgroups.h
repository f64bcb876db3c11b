/* Children of a version 2 cgroup that the user names. The parent itself is never changed. */
#pragma once

#include <sys/types.h>

#include "vmm/error.h"
#include "vmm/util.h"

/* Refuses a parent whose children would have no memory controller. */
int cgroup_check_parent(const char *parent, struct error *error);

/* `path` holds PATH_MAX bytes, and `limit` is zero for none. Remove the cgroup with rmdir(). */
void cgroup_name(char *path, const char *parent, pid_t owner, uint32_t index);
int cgroup_create(const char *path, uint64_t limit, struct error *error);
int cgroup_enter(const char *path, struct error *error);
