#include "bench/measure/nodes.h"

#include "bench/host/numa.h"
#include "bench/host/placement.h"
#include "vmm/linux/arch.h"
#include "vmm/memory.h"
#include "vmm/text.h"

#define LOCAL_DISTANCE 10
#define USUAL_DISTANCE 20
#define MAX_VCPUS_WITH_NODES (TOPOLOGY_MAX_VCPUS / 2)
#define PARTS 2 /* a node may have RAM both below and above the devices */

/* HOST_UNKNOWN unless all of the node's vCPUs are pinned within one. */
static int host_node_of(const struct job *job, const int *host_cpus, uint32_t node)
{
    uint32_t each = topology_vcpus(&job->vm.topology) / topology_nodes(&job->vm.topology);
    int found = HOST_UNKNOWN;

    for (uint32_t vcpu = node * each; vcpu < (node + 1) * each; vcpu++) {
        int own = host_cpus[vcpu] == NOT_PINNED
                      ? HOST_UNKNOWN
                      : host_group(job->host->topology, host_cpus[vcpu], HOST_NODE);

        if (own == HOST_UNKNOWN || (found != HOST_UNKNOWN && own != found))
            return HOST_UNKNOWN;
        found = own;
    }
    return found;
}

int nodes_configure(struct job *job, struct error *error)
{
    uint32_t nodes = topology_nodes(&job->vm.topology);
    struct settings *settings = &job->settings;
    char loose[128] = "";

    if (nodes == 1)
        return 0;
    if (nodes > TOPOLOGY_MAX_NODES || topology_vcpus(&job->vm.topology) > MAX_VCPUS_WITH_NODES)
        return error_input(error, "--numa takes at most %d nodes and %d vCPUs; use a smaller --smp",
                           TOPOLOGY_MAX_NODES, MAX_VCPUS_WITH_NODES);
    if (!settings_given(settings, "memory"))
        settings->memory_bytes = max_u64(settings->memory_bytes, 2 * LEAST_NODE_BYTES * nodes);
    if (settings->memory_bytes < LEAST_NODE_BYTES * nodes)
        return error_input(error, "--numa: %u nodes need %llu MiB each; use --memory %lluM or more",
                           nodes, LEAST_NODE_BYTES / MIB, LEAST_NODE_BYTES * nodes / MIB);
    for (uint32_t node = 0; job->host->topology->nodes > 1 && node < nodes; node++)
        if (host_node_of(job, job->host_cpus, node) == HOST_UNKNOWN)
            text_append(loose, sizeof(loose), "%s%u", *loose ? ", " : "", node);
    if (*loose)
        add_warning(&job->warnings, "node-split",
                    "the vCPUs of guest node %s are not within one host node, so its memory is not "
                    "bound; use --pin mirror, or a list that keeps them together",
                    loose);
    return 0;
}

/* Linux rejects a table in which another node is as near as its own. */
void nodes_distances(const struct job *job, const int *host_cpus, struct distances *distances)
{
    uint32_t nodes = topology_nodes(&job->vm.topology);

    for (uint32_t from = 0; from < nodes; from++) {
        for (uint32_t to = 0; to < nodes; to++) {
            int distance =
                numa_distance(host_node_of(job, host_cpus, from), host_node_of(job, host_cpus, to));

            distances->between[from][to] =
                (uint8_t)(from == to     ? LOCAL_DISTANCE
                          : distance < 0 ? USUAL_DISTANCE
                                         : max_u64((uint64_t)distance, LOCAL_DISTANCE + 1));
        }
    }
}

static void parts_of(const struct job *job, const struct vm *vm, uint32_t node,
                     struct region *parts)
{
    uint64_t bytes = align_up(job->settings.memory_bytes, MIB);
    uint64_t start = topology_node_start(&vm->config.topology, node, bytes);
    uint64_t end = topology_node_start(&vm->config.topology, node + 1, bytes);
    uint64_t low = arch_linux.ram_base < ABI_ARENA_BASE ? vm->ram.bytes : 0;

    parts[0] = parts[1] = (struct region){0};
    if (start < low)
        parts[0] = (struct region){start, min_u64(end, low) - start, vm->ram.host + start};
    start = max_u64(start, low);
    if (end > low)
        parts[1] = (struct region){start, end - start, vm->arena.host + (start - low)};
}

void nodes_bind(const struct vm *vm, const void *context)
{
    const struct job *job = context;
    struct region parts[PARTS];

    for (uint32_t node = 0; node < topology_nodes(&vm->config.topology); node++) {
        parts_of(job, vm, node, parts);
        for (size_t i = 0; i < PARTS; i++)
            numa_bind(&parts[i], host_node_of(job, vm->config.host_cpus, node));
    }
}

void nodes_record(struct run *run)
{
    static const struct metric least_share = {"node_memory_share", "share", MERGE_MIN};
    static const struct metric where = {"node_memory", .type = METRIC_TEXT, .section = ""};
    const struct job *job = run->job;
    struct region parts[PARTS];
    char text[2048] = "";

    for (uint32_t node = 0; node < topology_nodes(&job->vm.topology); node++) {
        int host_node = host_node_of(job, job_host_cpus(job, run->vm_index), node);
        struct cpu_set only = {0};

        if (host_node == HOST_UNKNOWN)
            continue;
        cpu_set_add(&only, host_node);
        parts_of(job, run->vm, node, parts);

        double share = numa_share_of(parts, PARTS, &only);

        metrics_record(&run->statistics->metrics, &least_share, share);
        if (!isnan(share))
            text_append(text, sizeof(text), "%snode %u: %.0f%% on host node %d", *text ? "; " : "",
                        node, 100 * share, host_node);
    }
    if (*text)
        metrics_record_text(&run->statistics->metrics, &where, text);
}
