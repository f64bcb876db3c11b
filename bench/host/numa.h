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
