#include "bench/host/placement.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "bench/host/placer.h"
#include "bench/util/parse.h"

static const char *const policy_names[POLICY_LIST] = {"spread", "mirror", "none"};

/* Working memory, which is too large for a small stack. */
struct scratch {
    struct placer placer;
    int order[HOST_MAX_CPUS];
    uint16_t cores[HOST_MAX_CPUS], socket[HOST_MAX_CPUS], left[HOST_MAX_CPUS], cache[HOST_MAX_CPUS];
};

/* NULL if memory ran out. */
static struct scratch *scratch_new(struct host_topology *host)
{
    struct scratch *scratch = sparse_alloc(sizeof(*scratch));

    if (scratch)
        placer_start(&scratch->placer, host);
    return scratch;
}

/* Puts a set of `together` CPUs first in scratch->order, and then the nearest, up to `count`. */
static void order_cpus(struct scratch *scratch, uint32_t together, uint32_t count)
{
    placer_take(&scratch->placer, (uint32_t)min_u64(together, count), scratch->order);
    for (uint32_t i = together; i < count; i++)
        scratch->order[i] = placer_take_near(&scratch->placer, scratch->order[0]);
}

static void place_spread(const struct placement_request *request, struct scratch *scratch,
                         int *host_cpus)
{
    uint32_t vcpus = topology_vcpus(request->topology), busy = 0;
    uint32_t cpus = (uint32_t)min_u64(vcpus + request->helpers, request->host->allowed.count);

    for (uint32_t vcpu = 0; vcpu < vcpus; vcpu++)
        busy += cpu_set_has(request->busy, (int)vcpu);
    order_cpus(scratch, busy + request->helpers, cpus);

    uint32_t reserved = busy < cpus ? busy : 0, next_busy = 0, next_idle = reserved;
    for (uint32_t vcpu = 0; vcpu < vcpus; vcpu++) {
        uint32_t *next = cpu_set_has(request->busy, (int)vcpu) ? &next_busy : &next_idle;

        host_cpus[vcpu] = scratch->order[*next];
        if (++*next == cpus)
            *next = reserved;
    }
}

/* Fills `members` with the CPUs of `from` that are in `cpu`'s group. Returns how many they are. */
static uint32_t find_members(struct host_topology *host, const struct cpu_list *from, int cpu,
                             enum host_level level, uint16_t *members)
{
    uint32_t count = 0;

    for (uint32_t i = 0; i < from->count; i++)
        if (!(host_apart(host, cpu, from->cpus[i]) & LEVEL_BIT(level)))
            members[count++] = from->cpus[i];
    return count;
}

#define cannot_mirror(error, reason, ...)                                                \
    error_unsupported(error,                                                             \
                      "--pin mirror: " reason " among the CPUs that we may use; choose " \
                      "another --smp, or --pin spread",                                  \
                      __VA_ARGS__)

/* One CPU of each host core that can hold a guest core, in a socket that can hold a guest's. */
static int find_cores(const struct placement_request *request, uint16_t *members,
                      struct cpu_list *cores, struct error *error)
{
    struct host_topology *host = request->host;
    uint32_t threads = request->topology->threads, most = 0;
    uint32_t wanted = topology_cores_per_socket(request->topology);
    struct cpu_set seen = {0}, fitting = {0};

    for (uint32_t i = 0; i < host->allowed.count; i++) {
        uint16_t cpu = host->allowed.cpus[i];

        if (host_group(host, cpu, HOST_CORE) == HOST_UNKNOWN ||
            host_group(host, cpu, HOST_SOCKET) == HOST_UNKNOWN)
            return error_unsupported(
                error, "--pin mirror: sysfs does not describe CPU %u; give --pin a CPU list", cpu);
        if (cpu_set_add(&seen, host_group(host, cpu, HOST_CORE)) &&
            find_members(host, &host->allowed, cpu, HOST_CORE, members) >= threads)
            cores->cpus[cores->count++] = cpu;
    }
    if (!cores->count)
        return cannot_mirror(
            error, "a guest core has %u threads, but no host core has that many SMT siblings",
            threads);
    for (uint32_t i = 0; i < cores->count; i++) {
        uint32_t count = find_members(host, cores, cores->cpus[i], HOST_SOCKET, members);

        most = (uint32_t)max_u64(most, count);
        if (count >= wanted)
            cpu_set_add(&fitting, cores->cpus[i]);
    }
    cpu_list_filter(cores, &fitting, true);
    if (!cores->count)
        return cannot_mirror(
            error, "a guest socket has %u cores, but no host socket can hold more than %u", wanted,
            most);
    return 0;
}

/*
 * Gives each of a socket's dies cores of a host L3 to itself, in scratch->order. False if they do
 * not fit. Without `take` it only tries.
 */
static bool place_dies(const struct placement_request *request, struct scratch *scratch,
                       const struct cpu_list *socket, bool take)
{
    uint32_t each = request->topology->clusters * request->topology->cores;
    struct cpu_list left = {socket->count,
                            memcpy(scratch->left, socket->cpus, socket->count * sizeof(uint16_t))};
    struct cpu_list cache = {0, scratch->cache};
    struct placer *placer = &scratch->placer;
    struct cpu_set used = {0};
    bool fits = true;

    for (uint32_t die = 0; fits && die < request->topology->dies; die++) {
        placer->offered = &left;
        cache.count = left.count < each
                          ? 0
                          : find_members(request->host, &left, placer_peek(placer, each), HOST_LLC,
                                         cache.cpus);
        placer->offered = &cache;
        fits = cache.count >= each;
        if (fits && take)
            placer_take(placer, each, &scratch->order[(size_t)die * each]);
        for (uint32_t i = 0; i < cache.count; i++)
            cpu_set_add(&used, cache.cpus[i]);
        cpu_list_filter(&left, &used, false);
    }
    placer->offered = socket;
    return fits;
}

/* Idle vCPUs count too, so that a vCPU has the same host CPU in every probe. */
static int place_mirror(const struct placement_request *request, struct scratch *scratch,
                        int *host_cpus, struct error *error)
{
    const struct topology *topology = request->topology;
    uint32_t wanted = topology_cores_per_socket(topology);
    struct cpu_list cores = {0, scratch->cores}, socket = {0, scratch->socket};
    struct host_topology *host = request->host;
    struct placer *placer = &scratch->placer;
    struct cpu_set used = {0};

    TRY(find_cores(request, scratch->socket, &cores, error));
    for (uint32_t placed = 0; placed < topology->sockets; placed++) {
        if (!cores.count)
            return cannot_mirror(error, "the guest has %u sockets, but the host can hold only %u",
                                 topology->sockets, placed);
        placer->offered = &cores;
        socket.count =
            find_members(host, &cores, placer_peek(placer, wanted), HOST_SOCKET, socket.cpus);
        placer->offered = &socket;
        if (topology->dies == 1 || !place_dies(request, scratch, &socket, false))
            placer_take(placer, wanted, scratch->order);
        else
            place_dies(request, scratch, &socket, true);
        for (uint32_t i = 0; i < socket.count; i++)
            cpu_set_add(&used, socket.cpus[i]);
        cpu_list_filter(&cores, &used, false);

        for (uint32_t core = 0; core < wanted; core++) {
            uint16_t *siblings = scratch->socket;

            find_members(host, &host->allowed, scratch->order[core], HOST_CORE, siblings);
            for (uint32_t thread = 0; thread < topology->threads; thread++)
                *host_cpus++ = siblings[thread];
        }
    }
    return 0;
}

/* A CPU outside our affinity may still take a thread: isolcpus keeps CPUs for just that. */
static int check_usable(struct host_topology *host, uint32_t cpu, struct error *error)
{
    const struct cpu_list *usable;
    char ranges[200] = "";

    if (cpu_list_has(&host->allowed, cpu))
        return 0;
    TRY(host_usable_cpus(host, &usable, error));
    if (cpu_list_has(usable, cpu))
        return 0;
    cpu_list_append(ranges, sizeof(ranges), usable);
    return error_input(error, "--pin: CPU %u is offline or outside our cpuset; choose among %s",
                       cpu, ranges);
}

int placement_list(struct host_topology *host, const char *policy, struct cpu_list *list,
                   struct error *error)
{
    TRY(cpu_list_parse("--pin", policy, list, error));
    for (uint32_t i = 0; i < list->count; i++)
        TRY(check_usable(host, list->cpus[i], error));
    return 0;
}

enum policy placement_policy(const char *text)
{
    enum policy policy = 0;

    while (policy < POLICY_LIST && strcasecmp(text, policy_names[policy]) != 0)
        policy++;
    return policy;
}

int placement_check(const char *policy, struct error *error)
{
    struct nearest nearest = {.typed = policy};

    if (placement_policy(policy) != POLICY_LIST)
        return 0;
    for (size_t i = 0; i < COUNT_OF(policy_names); i++)
        nearest_offer(&nearest, policy_names[i]);
    if (isalpha((unsigned char)policy[0]))
        return error_input(error,
                           "--pin: '%.60s' is not spread, mirror, none or a CPU list such as "
                           "0,2-5; did you mean '%s'?",
                           policy, nearest.name);

    struct cpu_list list = {0, malloc(HOST_MAX_CPUS * sizeof(*list.cpus))};
    int status = list.cpus ? cpu_list_parse("--pin", policy, &list, error) : error_no_memory(error);
    free(list.cpus);
    return status;
}

static int place(const struct placement_request *request, struct scratch *scratch, int *host_cpus,
                 struct error *error)
{
    enum policy policy = placement_policy(request->policy);
    struct cpu_list list = {0, scratch->cores};

    if (policy == POLICY_SPREAD) {
        place_spread(request, scratch, host_cpus);
        return 0;
    }
    if (policy == POLICY_MIRROR)
        return place_mirror(request, scratch, host_cpus, error);
    if (policy == POLICY_LIST)
        TRY(placement_list(request->host, request->policy, &list, error));
    for (uint32_t vcpu = 0; vcpu < topology_vcpus(request->topology); vcpu++)
        host_cpus[vcpu] = list.count ? list.cpus[vcpu % list.count] : NOT_PINNED;
    return 0;
}

int placement_choose(const struct placement_request *request, int *host_cpus, struct error *error)
{
    struct scratch *scratch = scratch_new(request->host);
    int status = scratch ? place(request, scratch, host_cpus, error) : error_no_memory(error);

    sparse_free(scratch, sizeof(*scratch));
    return status;
}

/* The relations that the CPUs chosen so far have among them. */
struct cover {
    struct host_topology *host;
    struct cpu_list *chosen;
    struct cpu_set members;
    uint32_t most;
    bool shown[LEVEL_BIT(HOST_LEVELS)][HOST_MAX_KINDS][HOST_MAX_KINDS];
};

static bool *is_shown(struct cover *cover, int a, int b)
{
    struct host_topology *host = cover->host;

    return &cover->shown[host_apart(host, a, b)][host_core_kind(host, a)][host_core_kind(host, b)];
}

static void cover_add(struct cover *cover, int cpu)
{
    struct cpu_list *chosen = cover->chosen;

    if (chosen->count == cover->most || !cpu_set_add(&cover->members, cpu))
        return;
    for (uint32_t i = 0; i < chosen->count; i++)
        *is_shown(cover, cpu, chosen->cpus[i]) = *is_shown(cover, chosen->cpus[i], cpu) = true;
    chosen->cpus[chosen->count++] = (uint16_t)cpu;
}

/* The search starts from the default pair, so the matrix holds what `exitlab run` measures. */
int placement_cover(struct host_topology *host, uint32_t fewest, uint32_t most,
                    struct cpu_list *chosen, struct error *error)
{
    struct cover cover = {host, chosen, .most = most};
    uint32_t cpus = host->allowed.count;
    struct scratch *scratch = scratch_new(host);

    if (!scratch)
        return error_no_memory(error);
    order_cpus(scratch, 2, cpus);
    chosen->count = 0;
    for (const int *a = scratch->order, *end = a + cpus; a < end; a++) {
        for (const int *b = a + 1; b < end; b++) {
            if (!*is_shown(&cover, *a, *b)) {
                cover_add(&cover, *a);
                cover_add(&cover, *b);
            }
        }
    }
    for (uint32_t i = 0; i < cpus && chosen->count < fewest; i++)
        cover_add(&cover, scratch->order[i]);
    sparse_free(scratch, sizeof(*scratch));

    chosen->count = cpus;
    memcpy(chosen->cpus, host->allowed.cpus, cpus * sizeof(*chosen->cpus));
    cpu_list_filter(chosen, &cover.members, true);
    return 0;
}
