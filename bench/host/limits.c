#include "bench/host/limits.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "vmm/text.h"

/* One group's own quota. No limit reads "max" in cgroup v2 and "-1" in v1. */
static double group_quota(const char *group)
{
    char text[64], *rest = text;
    double quota = 0, period = 0;
    if (text_read_file(text, sizeof(text), "%s/cpu.max", group)) {
        quota = strtod(text, &rest);
        period = strtod(rest, NULL);
    } else if (text_read_file(text, sizeof(text), "%s/cpu.cfs_quota_us", group)) {
        quota = strtod(text, NULL);
        if (quota > 0)
            period = file_field(group, "cpu.cfs_period_us", "");
    }
    return quota > 0 && period > 0 ? quota / period : INFINITY;
}

/* Ancestors limit a group too; and in a container, the group itself is mounted as the root. */
static double tightest_above(const char *root, const char *controllers, const char *path,
                             group_limit *limit_of)
{
    char group[PATH_MAX];
    double limit = INFINITY;
    snprintf(group, sizeof(group), "%s%s%s", root, *controllers ? "/" : "", controllers);

    const char *mount_end = group + strlen(group);
    text_append(group, sizeof(group), "%s/", strcmp(path, "/") ? path : "");
    for (char *slash; (slash = strrchr(group, '/')) && slash >= mount_end;) {
        *slash = '\0';
        limit = fmin(limit, limit_of(group));
    }
    return limit;
}

/* "cpu" is in "cpu,cpuacct", but not in "cpuset". */
static bool lists_controller(const char *controllers, const char *controller)
{
    size_t length = strlen(controller);

    for (const char *at = controllers; (at = strstr(at, controller)); at += length)
        if ((at == controllers || at[-1] == ',') && (!at[length] || at[length] == ','))
            return true;
    return false;
}

double cgroup_tightest(const char *membership, const char *root, const char *controller,
                       group_limit *limit_of)
{
    char text[PATH_MAX], *lines = text;
    double limit = INFINITY;
    text_read_file(text, sizeof(text), "%s", membership);
    for (char *line; (line = strsep(&lines, "\n"));) {
        strsep(&line, ":"); /* the line is "hierarchy:controllers:path" */
        const char *controllers = strsep(&line, ":");
        if (line &&
            (!*controllers || lists_controller(controllers, controller))) /* v2 lists none */
            limit = fmin(limit, tightest_above(root, controllers, line, limit_of));
    }
    return limit;
}

double cgroup_cpu_quota(const char *membership, const char *root)
{
    return cgroup_tightest(membership, root, "cpu", group_quota);
}

double file_field(const char *folder, const char *file, const char *key)
{
    char text[8 * KIB], *lines = text, *end;

    if (!text_read_file(text, sizeof(text), "%s/%s", folder, file))
        return NAN;
    for (char *line; (line = strsep(&lines, "\n"));) {
        if (strncmp(line, key, strlen(key)) != 0)
            continue;

        double value = (double)strtoull(line + strlen(key), &end, 10);
        return end > line + strlen(key) ? value : NAN;
    }
    return NAN;
}

/* fmin() and fmax() pass over NAN: a file of the other version, or a limit of "max". */
double cgroup_free_memory(const char *group)
{
    double limit = fmin(file_field(group, "memory.max", ""), file_field(group, "memory.high", ""));
    double used = file_field(group, "memory.current", "");
    double cache = file_field(group, "memory.stat", "inactive_file ") +
                   file_field(group, "memory.stat", "active_file ");

    limit = fmin(limit, file_field(group, "memory.limit_in_bytes", ""));
    used = fmax(used, file_field(group, "memory.usage_in_bytes", ""));
    cache = fmax(cache, file_field(group, "memory.stat", "total_inactive_file ") +
                            file_field(group, "memory.stat", "total_active_file "));
    return isnan(limit) ? INFINITY : fmax(limit - fmax(used - fmax(cache, 0), 0), 0);
}

double free_memory(void)
{
    return fmin(
        file_field("/proc", "meminfo", "MemAvailable:") * KIB,
        cgroup_tightest("/proc/self/cgroup", "/sys/fs/cgroup", "memory", cgroup_free_memory));
}
