/* Made-up hosts, written out as the kernel lays sysfs out. */
#pragma once

#include "bench/host/topology.h"
#include "bench/util/phrase.h"
#include "tests/unit/sysroot.h"
#include "vmm/text.h"

#define MAX_MADE_UP_CPUS 256

/* Any number may name a group, but nodes keep theirs. A zero figure is one that sysfs lacks. */
struct made_up_cpu {
    int group[HOST_LEVELS];
    int capacity, max_khz;
    bool offline;
};

struct made_up_host {
    int count;
    struct made_up_cpu cpus[MAX_MADE_UP_CPUS];
    char root[sizeof(TEMPLATE)];
};

/* The online CPUs of a group, or with HOST_LEVELS of the host. */
static inline void put_members(const struct made_up_host *host, const char *path,
                               enum host_level level, int group)
{
    uint16_t cpus[MAX_MADE_UP_CPUS];
    struct cpu_list list = {0, cpus};
    char text[4 * MAX_MADE_UP_CPUS] = "";

    for (int cpu = 0; cpu < host->count; cpu++)
        if (!host->cpus[cpu].offline &&
            (level == HOST_LEVELS || host->cpus[cpu].group[level] == group))
            cpus[list.count++] = (uint16_t)cpu;
    cpu_list_append(text, sizeof(text), &list);
    put(host->root, path, text);
}

static inline void put_cpu(const struct made_up_host *host, int cpu)
{
    static const struct {
        const char *file;
        enum host_level level;
    } lists[] = {{"topology/thread_siblings_list", HOST_CORE},
                 {"topology/core_siblings_list", HOST_SOCKET},
                 {"cache/index2/shared_cpu_list", HOST_CORE},
                 {"cache/index3/shared_cpu_list", HOST_LLC}};
    const struct made_up_cpu *own = &host->cpus[cpu];

    for (size_t i = 0; i < COUNT_OF(lists); i++)
        if (own->group[lists[i].level] != HOST_UNKNOWN)
            put_members(host, phrase_of(CPU "cpu%d/%s", cpu, lists[i].file).text, lists[i].level,
                        own->group[lists[i].level]);
    if (own->group[HOST_NODE] != HOST_UNKNOWN)
        put_members(host,
                    phrase_of("sys/devices/system/node/node%d/cpulist", own->group[HOST_NODE]).text,
                    HOST_NODE, own->group[HOST_NODE]);
    if (own->capacity)
        put(host->root, phrase_of(CPU "cpu%d/cpu_capacity", cpu).text,
            phrase_of("%d", own->capacity).text);
    if (own->max_khz)
        put(host->root, phrase_of(CPU "cpu%d/cpufreq/cpuinfo_max_freq", cpu).text,
            phrase_of("%d", own->max_khz).text);
}

/* Remove it with remove_tree(host->root). */
static inline void write_host(struct made_up_host *host)
{
    memcpy(host->root, TEMPLATE, sizeof(TEMPLATE));
    assert_non_null(mkdtemp(host->root));
    put_members(host, CPU "online", HOST_LEVELS, 0);
    put(host->root, CPU "isolated", "");
    for (int cpu = 0; cpu < host->count; cpu++)
        if (!host->cpus[cpu].offline)
            put_cpu(host, cpu);
}

typedef struct made_up_cpu cpu_maker(int cpu);

static inline void make_host(struct made_up_host *host, int count, cpu_maker *make)
{
    host->count = count;
    for (int cpu = 0; cpu < count; cpu++)
        host->cpus[cpu] = make(cpu);
    write_host(host);
}

/* The rest have the shapes of real machines. 80 CPUs, numbered in turn over two sockets. */
static inline struct made_up_cpu xeon_6230(int cpu)
{
    return (struct made_up_cpu){{cpu % 40, cpu % 2, cpu % 4, cpu % 2}};
}

/* 21 CPUs. The kernel has dropped node 0. */
static inline struct made_up_cpu xeon_cpu0_offline(int cpu)
{
    return (struct made_up_cpu){{cpu, cpu % 2, cpu % 2 ? 1 : HOST_UNKNOWN, cpu % 2},
                                .offline = cpu < 4};
}

/* 96 CPUs: three cores to an L3, and four nodes in each socket. */
static inline struct made_up_cpu epyc_7451(int cpu)
{
    int core = cpu % 48;

    return (struct made_up_cpu){{core, core / 3, core / 6, core / 24}, 0, 2300000};
}

/* 20 CPUs: six P-cores, of which two are favoured, and eight E-cores. x86 gives all one capacity.
 */
static inline struct made_up_cpu core_i7_1370p(int cpu)
{
    int khz = cpu >= 12 ? 3900000 : cpu / 2 == 2 || cpu / 2 == 4 ? 5200000 : 5000000;

    return (struct made_up_cpu){{cpu < 12 ? cpu / 2 : cpu}, 1024, khz};
}

/* 20 CPUs: two L3s, each with five slow cores and five fast. */
static inline struct made_up_cpu arm_gb10(int cpu)
{
    static const int capacities[] = {718, 997, 731, 1017};

    return (struct made_up_cpu){
        {cpu, cpu / 10}, cpu == 19 ? 1024 : capacities[cpu / 5], cpu / 5 % 2 ? 3900000 : 2808000};
}

/* 8 CPUs: clusters of three, four and one, which are listed as sockets. */
static inline struct made_up_cpu arm_big_little(int cpu)
{
    static const int capacities[] = {280, 855, 1024}, khz[] = {2016000, 2803200, 3187200};
    int cluster = (cpu >= 3) + (cpu >= 7);

    return (struct made_up_cpu){{cpu, 0, HOST_UNKNOWN, cluster}, capacities[cluster], khz[cluster]};
}
