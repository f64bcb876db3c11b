/* The shape of a VM, and where each vCPU sits in it. Pure: no KVM, no host. */
#pragma once

#include "vmm/error.h"
#include "vmm/util.h"

#define TOPOLOGY_MAX_VCPUS 4096

#define TOPOLOGY_MAX_NODES 64

/* What has a memory node of its own. */
enum numa {
    NUMA_NONE,
    NUMA_SOCKET,
    NUMA_DIE
};

/* How many of each level the level above holds. Every count is at least 1. */
struct topology {
    uint32_t sockets, dies, clusters, cores, threads;
    enum numa numa;
    uint32_t hides_l3; /* otherwise each die has one */
};

/* Between two nodes, as ACPI scales them: 10 within a node, and more to any other. */
struct distances {
    uint8_t between[TOPOLOGY_MAX_NODES][TOPOLOGY_MAX_NODES];
};

/* One vCPU's index at each level, counted within the level above. */
struct position {
    uint32_t socket, die, cluster, core, thread;
};

/* The closest thing that two CPUs share, in a guest or on the host. */
enum relation {
    RELATION_SAME_CPU,
    RELATION_SMT_SIBLING,
    RELATION_SAME_SOCKET,
    RELATION_OTHER_SOCKET,
};

/* One socket of single-threaded cores. */
struct topology topology_flat(uint32_t vcpus);

uint32_t topology_vcpus(const struct topology *topology);

/* vCPUs are numbered with the thread changing fastest. */
struct position topology_position(const struct topology *topology, uint32_t vcpu);

enum relation topology_relation(const struct topology *topology, uint32_t a, uint32_t b);

/* "same-cpu", "smt-sibling", "same-socket" or "other-socket". */
const char *relation_name(enum relation relation);

/* Each node has as many consecutive vCPUs as any other. */
uint32_t topology_nodes(const struct topology *topology);
uint32_t topology_node(const struct topology *topology, uint32_t vcpu);

/* Where a node's share of `bytes` of RAM begins. For the node past the last, that is the end. */
uint64_t topology_node_start(const struct topology *topology, uint32_t node, uint64_t bytes);

/* The cores of one socket, over all its dies and clusters. */
uint32_t topology_cores_per_socket(const struct topology *topology);

/* The width of a bit field that numbers `count` things from 0. */
uint32_t bits_to_number(uint32_t count);
