#include "bench/host/numa.h"

#include <linux/mempolicy.h>
#include <math.h>
#include <sched.h>
#include <sys/syscall.h>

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

double numa_share_on(const struct vm *vm, const struct cpu_set *nodes)
{
    const struct region *regions[] = {&vm->ram, &vm->arena};
    uint64_t page = (uint64_t)getpagesize(), resident = 0, local = 0;

    for (size_t i = 0; i < COUNT_OF(regions); i++) {
        uint64_t step = align_up(divide_up(regions[i]->bytes, SAMPLED_PAGES), page), count = 0;
        void *pages[SAMPLED_PAGES];
        int found[SAMPLED_PAGES];

        for (; count * step < regions[i]->bytes; count++)
            pages[count] = regions[i]->host + count * step;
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
