#include "bench/host/numa.h"

#include <linux/mempolicy.h>
#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/syscall.h>

#include "bench/util/phrase.h"
#include "vmm/text.h"

#define NODES "/sys/devices/system/node"
#define SAMPLED_PAGES 512

void numa_move_to(int cpu)
{
    struct cpu_set only = {0};

    cpu_set_add(&only, cpu);
    sched_setaffinity(0, sizeof(only), (const cpu_set_t *)&only);
}

void numa_prefer(const struct region *region, int node)
{
    struct cpu_set nodes = {0};
    int policy;

    if (!region->host || syscall(SYS_get_mempolicy, &policy, NULL, 0L, NULL, 0L) < 0 ||
        policy != MPOL_DEFAULT)
        return;
    if (node != HOST_UNKNOWN)
        cpu_set_add(&nodes, node);
    syscall(SYS_mbind, region->host, region->bytes, (long)MPOL_PREFERRED, &nodes,
            (long)HOST_MAX_CPUS, 0L);
}

void numa_bind(const struct region *region, int node)
{
    struct cpu_set nodes = {0};

    if (!region->bytes || node == HOST_UNKNOWN)
        return;
    cpu_set_add(&nodes, node);
    syscall(SYS_mbind, region->host, region->bytes, (long)MPOL_BIND, &nodes, (long)HOST_MAX_CPUS,
            0L);
}

/* A node's file has a number for each node that is online, in their order. */
int numa_distance(int from, int to)
{
    char text[1024], *next = text;
    long distance = -1;

    if (from == HOST_UNKNOWN || !text_read_file(text, sizeof(text), NODES "/node%d/distance", from))
        return -1;
    for (int node = 0; node <= to; node++)
        if (access(phrase_of(NODES "/node%d", node).text, F_OK) == 0)
            distance = strtol(next, &next, 10);
    return distance > 0 ? (int)distance : -1;
}

double numa_share_on(const struct vm *vm, const struct cpu_set *nodes)
{
    return numa_share_of((struct region[]){vm->ram, vm->arena}, 2, nodes);
}

double numa_share_of(const struct region *regions, size_t region_count, const struct cpu_set *nodes)
{
    uint64_t page = (uint64_t)getpagesize(), resident = 0, local = 0;

    for (size_t i = 0; i < region_count; i++) {
        uint64_t step = align_up(divide_up(regions[i].bytes, SAMPLED_PAGES), page), count = 0;
        void *pages[SAMPLED_PAGES];
        int found[SAMPLED_PAGES];

        for (; count * step < regions[i].bytes; count++)
            pages[count] = regions[i].host + count * step;
        /* Given no destinations, it only says where each page is. */
        if (syscall(SYS_move_pages, 0L, count, pages, NULL, found, 0L) < 0)
            return NAN;
        while (count-- > 0) {
            resident += found[count] >= 0 ? step : 0;
            local += found[count] >= 0 && cpu_set_has(nodes, found[count]) ? step : 0;
        }
    }
    return resident ? (double)local / (double)resident : NAN;
}
