#include "bench/host/topology.h"

#include <dirent.h>
#include <limits.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench/util/phrase.h"
#include "vmm/text.h"
#include "vmm/threads.h"

#define DEVICES "%s/sys/devices/"
#define LAST_CACHE_INDEX 4 /* after L1d, L1i, L2 and L3, a few processors have an L4 */
#define KIND_SAMPLES 16
#define SAME_KIND_RATIO 0.9 /* favoured cores are a few percent faster than the rest of a kind */

/* Reads the CPU list at a path below sys/devices/. An empty or missing one leaves `list` empty. */
static bool read_list(struct host_topology *host, const char *path, struct cpu_list *list)
{
    struct error ignored;

    text_read_file(host->text, sizeof(host->text), DEVICES "%s", host->sysroot, path);
    return cpu_list_parse(path, host->text, list, &ignored) == 0;
}

static bool read_cpu_list(struct host_topology *host, int cpu, const char *file)
{
    return read_list(host, phrase_of("system/cpu/cpu%d/%s", cpu, file).text, &host->group);
}

static void mark_group(struct host_topology *host, enum host_level level, int number)
{
    for (uint32_t i = 0; i < host->group.count; i++)
        host->cpus[host->group.cpus[i]].group[level] = (int16_t)(number + 1);
}

/* Nodes are few, and their numbers may have gaps. One that holds only memory lists no CPU. */
static void read_nodes(struct host_topology *host)
{
    char path[PATH_MAX];

    snprintf(path, sizeof(path), DEVICES "system/node", host->sysroot);
    DIR *folder = opendir(path);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        const char *name = entry->d_name;

        if (strncmp(name, "node", strlen("node")) != 0 ||
            !read_list(host, phrase_of("system/node/%s/cpulist", name).text, &host->group))
            continue;
        mark_group(host, HOST_NODE,
                   (int)(strtoul(name + strlen("node"), NULL, 10) % HOST_MAX_CPUS));
        host->nodes++;
    }
    if (folder)
        closedir(folder);
}

/* Both topology files have an old name and a new one. Caches are numbered from the innermost. */
static void read_groups(struct host_topology *host, int cpu)
{
    const int16_t *group = host->cpus[cpu].group;

    if (host->cpus[cpu].read)
        return;
    host->cpus[cpu].read = true;
    if (!group[HOST_CORE] && (read_cpu_list(host, cpu, "topology/thread_siblings_list") ||
                              read_cpu_list(host, cpu, "topology/core_cpus_list")))
        mark_group(host, HOST_CORE, host->group.cpus[0]);
    for (int index = LAST_CACHE_INDEX; index >= 0 && !group[HOST_LLC]; index--)
        if (read_cpu_list(host, cpu, phrase_of("cache/index%d/shared_cpu_list", index).text))
            mark_group(host, HOST_LLC, host->group.cpus[0]);
    if (group[HOST_SOCKET] || !(read_cpu_list(host, cpu, "topology/core_siblings_list") ||
                                read_cpu_list(host, cpu, "topology/package_cpus_list")))
        return;

    /* Older arm64 kernels list each cluster as a socket. CPUs that share a cache are in one. */
    int socket = host->group.cpus[0];
    if (group[HOST_LLC] && group[HOST_LLC] - 1 < socket)
        socket = group[HOST_LLC] - 1;
    mark_group(host, HOST_SOCKET, socket);
    for (uint32_t i = 0; group[HOST_LLC] && i < host->online.count; i++)
        if (host->cpus[host->online.cpus[i]].group[HOST_LLC] == group[HOST_LLC])
            host->cpus[host->online.cpus[i]].group[HOST_SOCKET] = (int16_t)(socket + 1);
}

static int read_cpus(struct host_topology *host, struct error *error)
{
    struct cpu_set isolated = {0};

    read_nodes(host);
    read_list(host, "system/cpu/online", &host->online);
    if (!*host->sysroot)
        return cpu_list_allowed(&host->allowed, error);

    read_list(host, "system/cpu/online", &host->allowed);
    read_list(host, "system/cpu/isolated", &host->group);
    for (uint32_t i = 0; i < host->group.count; i++)
        cpu_set_add(&isolated, host->group.cpus[i]);
    cpu_list_filter(&host->allowed, &isolated, false);
    if (!host->allowed.count)
        return error_input(error,
                           "--sysroot: %.200s/sys/devices/system/cpu/online names no CPU to run "
                           "on; give the folder that holds sys/",
                           host->sysroot);
    return 0;
}

int host_topology_open(const char *sysroot, struct host_topology **opened, struct error *error)
{
    struct host_topology *host = sparse_alloc(sizeof(*host));

    if (!host)
        return error_no_memory(error);
    host->sysroot = sysroot ? sysroot : "";
    host->online.cpus = host->space[0];
    host->allowed.cpus = host->space[1];
    host->usable.cpus = host->space[2];
    host->group.cpus = host->space[3];

    int status = sysroot && !*sysroot ? error_input(error, "--sysroot is empty; name a folder")
                                      : read_cpus(host, error);
    if (status < 0)
        host_topology_close(host);
    else
        *opened = host;
    return status;
}

void host_topology_close(struct host_topology *host)
{
    sparse_free(host, sizeof(*host));
}

/* Asked for every CPU, the kernel grants the online ones of our cpuset. */
static void *find_usable(void *usable)
{
    cpu_set_t all[HOST_MAX_CPUS / CPU_SETSIZE];
    struct error ignored;

    sched_setaffinity(0, sizeof(all), memset(all, UINT8_MAX, sizeof(all)));
    cpu_list_allowed(usable, &ignored);
    return NULL;
}

int host_usable_cpus(struct host_topology *host, const struct cpu_list **usable,
                     struct error *error)
{
    pthread_t thread; /* so that the caller's own affinity stays as it is */

    *usable = *host->sysroot ? &host->online : &host->usable;
    if ((*usable)->count)
        return 0;
    if ((errno = thread_start(&thread, -1, KICK_SIGNAL_DEFAULT, find_usable, &host->usable)))
        return error_errno(error, "cannot start a thread to try the CPUs of --pin");
    pthread_join(thread, NULL);
    return 0;
}

int host_group(struct host_topology *host, int cpu, enum host_level level)
{
    if (level != HOST_NODE)
        read_groups(host, cpu);
    return host->cpus[cpu].group[level] - 1;
}

unsigned host_apart(struct host_topology *host, int a, int b)
{
    unsigned apart = 0;

    read_groups(host, a);
    for (enum host_level level = 0; level < HOST_LEVELS; level++)
        if (host->cpus[a].group[level] && host->cpus[a].group[level] != host->cpus[b].group[level])
            apart |= LEVEL_BIT(level);
    return apart;
}

static bool shares(struct host_topology *host, int a, int b, enum host_level level)
{
    return host_group(host, a, level) != HOST_UNKNOWN &&
           !(host_apart(host, a, b) & LEVEL_BIT(level));
}

bool host_same_core(struct host_topology *host, int a, int b)
{
    return a == b || shares(host, a, b, HOST_CORE);
}

const char *host_shares(struct host_topology *host, int a, int b)
{
    static const char *const names[HOST_LEVELS] = {"core", "llc", "node", "socket"};

    if (a == b)
        return "cpu";
    if (host_group(host, a, HOST_SOCKET) == HOST_UNKNOWN ||
        host_group(host, b, HOST_SOCKET) == HOST_UNKNOWN)
        return NULL;
    for (enum host_level level = 0; level < HOST_LEVELS; level++)
        if (shares(host, a, b, level))
            return names[level];
    return "none";
}

const char *host_relation(struct host_topology *host, int a, int b)
{
    if (!host_shares(host, a, b))
        return NULL;
    if (host_same_core(host, a, b))
        return relation_name(a == b ? RELATION_SAME_CPU : RELATION_SMT_SIBLING);
    return relation_name(shares(host, a, b, HOST_SOCKET) ? RELATION_SAME_SOCKET
                                                         : RELATION_OTHER_SOCKET);
}

/* What tells kinds of core apart, the surest first. Zero stands for a figure that sysfs lacks. */
struct speed {
    double figures[3];
};

/* host->group holds Intel's E-cores, which have a PMU of their own. */
static struct speed read_speed(struct host_topology *host, int cpu)
{
    static const char *const files[] = {"cpu_capacity", "cpufreq/cpuinfo_max_freq"};
    struct speed speed = {{cpu_list_has(&host->group, (uint32_t)cpu) ? 1 : 2}};
    char text[32];

    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (text_read_file(text, sizeof(text), DEVICES "system/cpu/cpu%d/%s", host->sysroot, cpu,
                           files[i]))
            speed.figures[1 + i] = (double)strtoul(text, NULL, 10);
    return speed;
}

/* Positive if `a` is of a faster kind, negative if of a slower, and 0 for the same kind. */
static int compare_speeds(struct speed a, struct speed b)
{
    for (size_t i = 0; i < COUNT_OF(a.figures); i++) {
        double low = fmin(a.figures[i], b.figures[i]), high = fmax(a.figures[i], b.figures[i]);

        if (low > 0 && low < SAME_KIND_RATIO * high)
            return a.figures[i] > b.figures[i] ? 1 : -1;
    }
    return 0;
}

/* Sorts every `stride`-th CPU, counted from the last, into kinds. Returns how many there are. */
static size_t sort_into_kinds(struct host_topology *host, uint32_t stride)
{
    struct speed kinds[HOST_MAX_KINDS];
    uint8_t ranks[HOST_MAX_KINDS] = {0};
    size_t count = 0;

    for (uint32_t back = 0; back < host->online.count; back += stride) {
        int cpu = host->online.cpus[host->online.count - 1 - back];
        struct speed speed = read_speed(host, cpu);
        uint8_t kind = 0;

        while (kind < count && kind < HOST_MAX_KINDS - 1 && compare_speeds(speed, kinds[kind]))
            kind++;
        if (kind == count)
            kinds[count++] = speed;
        host->cpus[cpu].kind = kind;
    }
    for (size_t a = 0; a < count; a++)
        for (size_t b = 0; b < count; b++)
            if (compare_speeds(kinds[b], kinds[a]) > 0)
                ranks[a]++;
    for (uint32_t i = 0; i < host->online.count; i++)
        host->cpus[host->online.cpus[i]].kind = ranks[host->cpus[host->online.cpus[i]].kind];
    return count;
}

/* A large host is read whole only if a sample differs. An odd stride keeps in step with no group.
 */
unsigned host_core_kind(struct host_topology *host, int cpu)
{
    uint32_t stride = host->online.count / KIND_SAMPLES | 1;

    if (!host->knows_kinds) {
        host->knows_kinds = true;
        read_list(host, "cpu_atom/cpus", &host->group);
        if (sort_into_kinds(host, stride) > 1 && stride > 1)
            sort_into_kinds(host, 1);
    }
    return host->cpus[cpu].kind;
}

uint32_t host_llc_kib(const struct host_topology *host, int cpu)
{
    char size[32];

    for (int index = 4; index >= 2; index--)
        if (text_read_file(size, sizeof(size), "%s/sys/devices/system/cpu/cpu%d/cache/index%d/size",
                           host->sysroot, cpu, index))
            return (uint32_t)strtoul(size, NULL, 10);
    return 0;
}
