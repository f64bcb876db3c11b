/*
 * The one model of the host: its cores, last-level caches, NUMA nodes, sockets and kinds of core.
 * sysfs is read on demand and once for each group, so one thread at a time may ask.
 */
#pragma once

#include "bench/host/cpus.h"
#include "vmm/topology.h"

#define HOST_UNKNOWN (-1)
#define HOST_MAX_KINDS 8

/* A cache may span nodes, and a node sockets, so these do not always nest. */
enum host_level {
    HOST_CORE,
    HOST_LLC,
    HOST_NODE,
    HOST_SOCKET,
    HOST_LEVELS
};
#define LEVEL_BIT(level) (1U << (level))

struct host_topology {
    const char *sysroot; /* the folder that holds sys/; empty for this host */
    struct cpu_list online;
    struct cpu_list allowed; /* where we place threads unless the user names CPUs */
    uint32_t nodes;          /* those that have CPUs */

    /* The rest belongs to topology.c. */
    struct cpu_list usable, group;
    bool knows_kinds;
    struct {
        int16_t group[HOST_LEVELS]; /* its number plus one; zero while unknown */
        uint8_t kind;
        bool read;
    } cpus[HOST_MAX_CPUS];                     /* by number */
    uint16_t space[4][HOST_MAX_CPUS];          /* of the lists */
    char text[HOST_MAX_CPUS * sizeof("8191")]; /* of the file being read */
};

/*
 * With a NULL `sysroot` it is this host, and `allowed` is the calling thread's affinity. Otherwise
 * that is every online CPU that is not isolated, and `sysroot` must outlive the model.
 */
int host_topology_open(const char *sysroot, struct host_topology **opened, struct error *error);
void host_topology_close(struct host_topology *host);

/* The CPUs that a thread can be pinned to. Unlike `allowed`, they include those of isolcpus. */
int host_usable_cpus(struct host_topology *host, const struct cpu_list **usable,
                     struct error *error);

/* A node's number, or the lowest CPU of another group; or HOST_UNKNOWN. */
int host_group(struct host_topology *host, int cpu, enum host_level level);

/* The levels at which two CPUs are known to be in different groups. Reads about `a` alone. */
unsigned host_apart(struct host_topology *host, int a, int b);

/* Without sysfs, every CPU counts as a core of its own. */
bool host_same_core(struct host_topology *host, int a, int b);

/* 0 for the fastest kind of core, 1 for the next, and so on. */
unsigned host_core_kind(struct host_topology *host, int cpu);

/* The closest thing shared: "cpu", "core", "llc", "node", "socket" or "none". NULL if unknown. */
const char *host_shares(struct host_topology *host, int a, int b);

/* The same in a guest's coarser terms, as relation_name() spells them. NULL if unknown. */
const char *host_relation(struct host_topology *host, int a, int b);

/* The size of a CPU's last-level cache, or zero if it is unknown. */
uint32_t host_llc_kib(const struct host_topology *host, int cpu);
