/* Whether a Linux guest sees the topology and the caches that were asked for. Pure. */
#pragma once

#include "guest/linux/abi.h"
#include "vmm/topology.h"

/* `seen` answers ORDER_DESCRIBE for this vCPU. Clusters count only where Linux shows ours. */
int sysfs_check(const struct topology *topology, uint32_t vcpu, const struct linux_reply *seen,
                bool with_clusters, struct error *error);
