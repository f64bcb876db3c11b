#include "bench/studies/fleet/cgroups.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "vmm/text.h"

#define READABLE_BY_ALL 0755

int cgroup_check_parent(const char *parent, struct error *error)
{
    char controllers[256];

    if (!text_read_file(controllers, sizeof(controllers), "%s/cgroup.subtree_control", parent))
        return error_input(error, "cgroup: '%s' is no cgroup; name a folder of the cgroup2 mount",
                           parent);
    if (!strstr(controllers, "memory"))
        return error_input(error,
                           "cgroup: the children of '%s' have no memory controller; write +memory "
                           "to its cgroup.subtree_control",
                           parent);
    if (access(parent, W_OK))
        return error_input(error, "cgroup: cannot write to '%s'; name one that is delegated to you",
                           parent);
    return 0;
}

void cgroup_name(char *path, const char *parent, pid_t owner, uint32_t index)
{
    snprintf(path, PATH_MAX, "%s/exitlab-%d-%u", parent, owner, index);
}

static int write_number(const char *group, const char *file, uint64_t value, struct error *error)
{
    char path[PATH_MAX] = "";

    text_append(path, sizeof(path), "%s/%s", group, file);

    int fd = open(path, O_WRONLY | O_CLOEXEC);
    int status = fd < 0 || dprintf(fd, "%" PRIu64, value) < 0
                     ? error_errno(error, "cannot write to %s", path)
                     : 0;
    close_if_open(fd);
    return status;
}

int cgroup_create(const char *path, uint64_t limit, struct error *error)
{
    if (mkdir(path, READABLE_BY_ALL))
        return error_errno(error, "cannot create the cgroup %s", path);

    int status = limit ? write_number(path, "memory.max", limit, error) : 0;
    if (status < 0)
        rmdir(path);
    return status;
}

int cgroup_enter(const char *path, struct error *error)
{
    return write_number(path, "cgroup.procs", (uint64_t)getpid(), error);
}
