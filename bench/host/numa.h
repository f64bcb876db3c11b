/* Keeping a VM on the NUMA nodes where it runs. All of it is advice that a sandbox may refuse. */
#pragma once

#include "bench/host/topology.h"
#include "vmm/state.h"

/* Moves the calling thread. KVM puts a VMCS or VMCB on its creator's node, whatever the policy. */
void numa_move_to(int cpu);

/*
 * A region's future pages come from `node`, or with HOST_UNKNOWN from the node that first touches
 * them. Either way NUMA balancing leaves them alone. A policy that the user set with numactl wins.
 */
void numa_prefer(const struct region *region, int node);

/* The share of a VM's resident pages that lie on the given nodes, by a sample. NAN if unknown. */
double numa_share_on(const struct vm *vm, const struct cpu_set *nodes);
double numa_share_of(const struct region *regions, size_t region_count,
                     const struct cpu_set *nodes);

/* A region's pages come from `node` alone, unless that is HOST_UNKNOWN. */
void numa_bind(const struct region *region, int node);

/* As the firmware gives it; negative if it is unknown. */
int numa_distance(int from, int to);
