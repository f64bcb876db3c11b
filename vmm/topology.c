#include "vmm/topology.h"

#include "vmm/util.h"

struct topology topology_flat(uint32_t vcpus)
{
    return (struct topology){.sockets = 1, .dies = 1, .clusters = 1, .cores = vcpus, .threads = 1};
}

uint32_t topology_cores_per_socket(const struct topology *topology)
{
    return topology->dies * topology->clusters * topology->cores;
}

uint32_t topology_vcpus(const struct topology *topology)
{
    return topology->sockets * topology_cores_per_socket(topology) * topology->threads;
}

struct position topology_position(const struct topology *topology, uint32_t vcpu)
{
    uint32_t core = vcpu / topology->threads;
    uint32_t cluster = core / topology->cores;
    uint32_t die = cluster / topology->clusters;

    return (struct position){
        .socket = die / topology->dies,
        .die = die % topology->dies,
        .cluster = cluster % topology->clusters,
        .core = core % topology->cores,
        .thread = vcpu % topology->threads,
    };
}

enum relation topology_relation(const struct topology *topology, uint32_t a, uint32_t b)
{
    uint32_t per_socket = topology_cores_per_socket(topology) * topology->threads;

    if (a == b)
        return RELATION_SAME_CPU;
    if (a / topology->threads == b / topology->threads)
        return RELATION_SMT_SIBLING;
    return a / per_socket == b / per_socket ? RELATION_SAME_SOCKET : RELATION_OTHER_SOCKET;
}

const char *relation_name(enum relation relation)
{
    static const char *const names[] = {
        [RELATION_SAME_CPU] = "same-cpu",
        [RELATION_SMT_SIBLING] = "smt-sibling",
        [RELATION_SAME_SOCKET] = "same-socket",
        [RELATION_OTHER_SOCKET] = "other-socket",
    };

    return names[relation];
}

uint32_t bits_to_number(uint32_t count)
{
    uint32_t bits = 0;

    while ((1ULL << bits) < count)
        bits++;
    return bits;
}

uint32_t topology_nodes(const struct topology *topology)
{
    if (topology->numa == NUMA_NONE)
        return 1;
    return topology->sockets * (topology->numa == NUMA_DIE ? topology->dies : 1);
}

uint32_t topology_node(const struct topology *topology, uint32_t vcpu)
{
    return vcpu / (topology_vcpus(topology) / topology_nodes(topology));
}

/* In whole huge pages, so that none lies on two nodes. */
uint64_t topology_node_start(const struct topology *topology, uint32_t node, uint64_t bytes)
{
    uint32_t nodes = topology_nodes(topology);

    return node == nodes ? bytes : bytes / nodes / (2 * MIB) * (2 * MIB) * node;
}
