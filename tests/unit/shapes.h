/* Topologies for the tests of the parser, CPUID, the device tree and placement. */
#pragma once

#include "bench/util/smp.h"
#include "tests/support/test.h"
#include "vmm/topology.h"

static inline struct topology shape(const char *text)
{
    struct topology topology = {0};
    struct error error;

    assert_ok(topology_parse(text, &topology, &error));
    return topology;
}

/* Up to 1,215 vCPUs; about half the shapes have no dies, and half no clusters. */
static inline struct topology random_shape(uint64_t *seed)
{
    struct topology topology;

    topology.sockets = 1 + (uint32_t)test_random(seed, 3);
    topology.dies = (uint32_t)max_u64(test_random(seed, 4), 1);
    topology.clusters = (uint32_t)max_u64(test_random(seed, 4), 1);
    topology.cores = 1 + (uint32_t)test_random(seed, 15);
    topology.threads = 1 + (uint32_t)test_random(seed, 3);
    return topology;
}
