#include "bench/host/placement.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "bench/util/parse.h"
#include "vmm/text.h"

/* A set of host CPUs is an array of HOST_MAX_CPUS flags. */
static void mark(bool *set, const struct cpu_list *list, bool value)
{
    for (uint32_t i = 0; i < list->count; i++)
        set[list->cpus[i]] = value;
}

/*
 * Orders the allowed CPUs so that the first `wanted` share as few cores as they can: each round
 * takes one CPU from every core. Reads a CPU's siblings only if a choice still depends on them.
 */
static void order_by_core(const struct placement_request *request, uint32_t wanted, uint16_t *order)
{
    const struct cpu_list *allowed = request->allowed;
    bool taken[HOST_MAX_CPUS] = {0};
    uint32_t count = 0;

    while (count < allowed->count) {
        bool core_used[HOST_MAX_CPUS] = {0};

        for (uint32_t i = 0; i < allowed->count; i++) {
            uint16_t cpu = allowed->cpus[i];
            struct cpu_list siblings;

            if (taken[i] || core_used[cpu])
                continue;
            taken[i] = true;
            order[count++] = cpu;
            if (count < wanted && count + 1 < allowed->count &&
                host_cpu_group(request->root, cpu, RELATION_SMT_SIBLING, &siblings)) {
                mark(core_used, &siblings, true);
                cpu_list_free(&siblings);
            }
        }
    }
}

/* Idle vCPUs keep off the busy ones' CPUs if any other is left. */
static int place_spread(const struct placement_request *request, int *host_cpus,
                        struct error *error)
{
    uint32_t vcpus = topology_vcpus(request->topology);
    uint32_t cpus = request->allowed->count;
    uint16_t order[HOST_MAX_CPUS];
    uint32_t busy = 0;

    if (cpus == 0)
        return error_unsupported(error, "there is no host CPU to run on");
    for (uint32_t vcpu = 0; vcpu < vcpus; vcpu++)
        busy += request->busy[vcpu];
    order_by_core(request, busy, order);

    uint32_t reserved = busy < cpus ? busy : 0;
    for (uint32_t vcpu = 0, next_busy = 0, next_idle = 0; vcpu < vcpus; vcpu++)
        host_cpus[vcpu] = request->busy[vcpu] ? order[next_busy++ % cpus]
                                              : order[reserved + next_idle++ % (cpus - reserved)];
    return 0;
}

/* The search for host sockets that can each hold one guest socket. */
struct mirror {
    const struct placement_request *request;
    bool unseen[HOST_MAX_CPUS]; /* allowed, and on a core that has not been looked at */
    uint32_t most_cores;        /* the most fitting cores that one host socket had */
};

static int read_group(const struct mirror *mirror, uint32_t cpu, enum relation within,
                      struct cpu_list *group, struct error *error)
{
    if (host_cpu_group(mirror->request->root, cpu, within, group))
        return 0;
    return error_unsupported(error,
                             "--pin mirror: %s does not describe the topology of CPU %u; give "
                             "--pin a CPU list",
                             mirror->request->root, cpu);
}

/* Puts one guest core on the host core of `cpu`. Returns 1 if it fits, else 0. */
static int mirror_core(struct mirror *mirror, uint32_t cpu, int *host_cpus, struct error *error)
{
    uint32_t threads = mirror->request->topology->threads;
    uint32_t found = 0;
    struct cpu_list core;

    TRY(read_group(mirror, cpu, RELATION_SMT_SIBLING, &core, error));
    for (uint32_t i = 0; i < core.count && found < threads; i++)
        if (mirror->unseen[core.cpus[i]])
            host_cpus[found++] = core.cpus[i];
    mark(mirror->unseen, &core, false);
    cpu_list_free(&core);
    return found == threads;
}

/* Puts one guest socket on the host socket of `cpu`. Returns 1 if it fits, else 0. */
static int mirror_socket(struct mirror *mirror, uint32_t cpu, int *host_cpus, struct error *error)
{
    const struct topology *topology = mirror->request->topology;
    uint32_t cores = topology_cores_per_socket(topology);
    uint32_t found = 0;
    struct cpu_list socket;
    int fits = 0;

    TRY(read_group(mirror, cpu, RELATION_SAME_SOCKET, &socket, error));
    for (uint32_t i = 0; i < socket.count && found < cores && fits >= 0; i++) {
        if (!mirror->unseen[socket.cpus[i]])
            continue;
        fits = mirror_core(mirror, socket.cpus[i], &host_cpus[found * topology->threads], error);
        found += fits > 0;
    }
    mark(mirror->unseen, &socket, false);
    cpu_list_free(&socket);
    mirror->most_cores = (uint32_t)max_u64(mirror->most_cores, found);
    return fits < 0 ? fits : found == cores;
}

static int explain_no_mirror(const struct mirror *mirror, uint32_t sockets, struct error *error)
{
    const struct topology *topology = mirror->request->topology;
    uint32_t cores = topology_cores_per_socket(topology);
    char reason[128] = "";

    if (mirror->most_cores == 0)
        text_append(reason, sizeof(reason),
                    "a guest core has %u threads, but no host core has that many SMT siblings",
                    topology->threads);
    else if (sockets == 0)
        text_append(reason, sizeof(reason),
                    "a guest socket has %u cores, but no host socket can hold more than %u", cores,
                    mirror->most_cores);
    else
        text_append(reason, sizeof(reason),
                    "the guest has %u sockets, but the host can hold only %u", topology->sockets,
                    sockets);
    return error_unsupported(error,
                             "--pin mirror: %s among the CPUs that we may use; choose another "
                             "--smp, or --pin spread",
                             reason);
}

/* Idle vCPUs count too, so that a vCPU has the same host CPU in every probe. */
static int place_mirror(const struct placement_request *request, int *host_cpus,
                        struct error *error)
{
    const struct topology *topology = request->topology;
    uint32_t per_socket = topology_vcpus(topology) / topology->sockets;
    struct mirror mirror = {.request = request};
    uint32_t sockets = 0;

    mark(mirror.unseen, request->allowed, true);
    for (uint32_t i = 0; i < request->allowed->count && sockets < topology->sockets; i++) {
        uint16_t cpu = request->allowed->cpus[i];

        if (!mirror.unseen[cpu])
            continue;
        int fits = mirror_socket(&mirror, cpu, &host_cpus[sockets * per_socket], error);
        TRY(fits);
        sockets += (uint32_t)fits;
    }
    return sockets == topology->sockets ? 0 : explain_no_mirror(&mirror, sockets, error);
}

static int place_none(const struct placement_request *request, int *host_cpus, struct error *error)
{
    (void)error;
    for (uint32_t vcpu = 0; vcpu < topology_vcpus(request->topology); vcpu++)
        host_cpus[vcpu] = NOT_PINNED;
    return 0;
}

static int refuse_cpu(uint32_t cpu, const struct cpu_list *allowed, struct error *error)
{
    char ranges[200] = "";

    cpu_list_append(ranges, sizeof(ranges), allowed);
    return error_input(error, "--pin: CPU %u is offline or not allowed to us; choose among %s", cpu,
                       ranges);
}

static int place_list(const struct placement_request *request, int *host_cpus, struct error *error)
{
    uint32_t vcpus = topology_vcpus(request->topology);
    struct cpu_list list;
    int status = 0;

    TRY(cpu_list_parse("--pin", request->policy, &list, error));
    for (uint32_t i = 0; i < list.count && status == 0; i++) {
        if (!cpu_list_has(request->allowed, list.cpus[i]))
            status = refuse_cpu(list.cpus[i], request->allowed, error);
        for (uint32_t vcpu = i; vcpu < vcpus; vcpu += list.count)
            host_cpus[vcpu] = list.cpus[i];
    }
    cpu_list_free(&list);
    return status;
}

static const struct {
    const char *name;
    int (*place)(const struct placement_request *request, int *host_cpus, struct error *error);
} policies[] = {{"spread", place_spread}, {"mirror", place_mirror}, {"none", place_none}};

int placement_check(const char *policy, struct error *error)
{
    struct nearest nearest = {.typed = policy};
    struct cpu_list list;

    for (size_t i = 0; i < COUNT_OF(policies); i++) {
        if (!strcasecmp(policy, policies[i].name))
            return 0;
        nearest_offer(&nearest, policies[i].name);
    }
    if (isalpha((unsigned char)policy[0]))
        return error_input(error,
                           "--pin: '%.60s' is not spread, mirror, none or a CPU list such as "
                           "0,2-5; did you mean '%s'?",
                           policy, nearest.name);
    TRY(cpu_list_parse("--pin", policy, &list, error));
    cpu_list_free(&list);
    return 0;
}

int placement_choose(const struct placement_request *request, int *host_cpus, struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(policies); i++)
        if (!strcasecmp(request->policy, policies[i].name))
            return policies[i].place(request, host_cpus, error);
    TRY(placement_check(request->policy, error));
    return place_list(request, host_cpus, error);
}

int placement_next_core(const char *root, const struct cpu_list *allowed, int cpu)
{
    struct cpu_list siblings;
    uint32_t own = 0, step = 1;

    while (own < allowed->count && allowed->cpus[own] != cpu)
        own++;
    if (own == allowed->count)
        return NOT_PINNED;
    host_cpu_group(root, (uint32_t)cpu, RELATION_SMT_SIBLING, &siblings);
    while (step < allowed->count &&
           cpu_list_has(&siblings, allowed->cpus[(own + step) % allowed->count]))
        step++;
    cpu_list_free(&siblings);
    return allowed->cpus[(own + (step < allowed->count ? step : 1)) % allowed->count];
}
