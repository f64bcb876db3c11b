#include "bench/measure/sysfs.h"

#include <stdio.h>
#include <string.h>

#include "vmm/linux/arch.h"

#define LIST_CHARACTERS "0123456789,-"

int sysfs_check(const struct topology *topology, uint32_t vcpu, const struct linux_reply *seen,
                bool with_clusters, struct error *error)
{
    uint32_t cluster = topology->threads * topology->cores, die = cluster * topology->clusters;
    bool has_caches = !arch_linux.loses_caches || !arch_linux.loses_caches();
    uint32_t nodes = topology_nodes(topology);
    const struct {
        const char *name;
        uint32_t vcpus; /* that share one, and are consecutive; zero to leave it unchecked */
    } kinds[SHARING_KINDS] = {
        [SHARES_CORE] = {"core", topology->threads},
        [SHARES_CLUSTER] = {"cluster", with_clusters && topology->clusters > 1 ? cluster : 0},
        [SHARES_SOCKET] = {"socket", die * topology->dies},
        [SHARES_L2] = {"L2 cache", has_caches ? topology->threads : 0},
        /* An older KVM shows the host's levels, and a hidden L3 is then each core's own. */
        [SHARES_L3] = {"L3 cache", !topology->hides_l3                       ? die
                                   : has_caches && *seen->sharing[SHARES_L3] ? topology->threads
                                                                             : 0},
        [SHARES_NODE] = {"memory node", nodes > 1 ? topology_vcpus(topology) / nodes : 0},
    };

    for (size_t kind = 0; kind < SHARING_KINDS; kind++) {
        uint32_t count = (uint32_t)max_u64(kinds[kind].vcpus, 1), first = vcpu - vcpu % count;
        char wanted[sizeof(seen->sharing[kind])], found[sizeof(wanted)] = "";

        memcpy(found, seen->sharing[kind], sizeof(found) - 1);
        found[strspn(found, LIST_CHARACTERS)] = '\0';
        if (count == 1)
            snprintf(wanted, sizeof(wanted), "%u", first);
        else
            snprintf(wanted, sizeof(wanted), "%u-%u", first, first + count - 1);
        if (kinds[kind].vcpus && strcmp(found, wanted) != 0)
            return error_failed(error, EPROTO,
                                "Linux does not see the topology that was asked for: the %s of CPU "
                                "%u has CPUs %s in sysfs, not %s; try another --smp, --append or "
                                "--kernel",
                                kinds[kind].name, vcpu, *found ? found : "none", wanted);
    }
    return 0;
}
