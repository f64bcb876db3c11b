#include "bench/host/placer.h"

#include <stdlib.h>

#define LLC LEVEL_BIT(HOST_LLC)
#define NODE LEVEL_BIT(HOST_NODE)
#define SOCKET LEVEL_BIT(HOST_SOCKET)

/* Some servers list no shared cache at all, and to try each of their cores would take long. */
#define MAX_LONE_CORES 16

/* A part of the host: the cores of one kind that share `levels` with the CPU `first`. */
struct domain {
    int first;
    unsigned levels, kind;
    bool avoids_cpu0; /* and its siblings, since the kernel's housekeeping runs there */
};

void placer_start(struct placer *placer, struct host_topology *host)
{
    placer->host = host;
    placer->offered = &host->allowed;
    placer->previous = HOST_UNKNOWN;
}

struct placer *placer_new(struct host_topology *host)
{
    struct placer *placer = sparse_alloc(sizeof(*placer));

    if (placer)
        placer_start(placer, host);
    return placer;
}

void placer_free(struct placer *placer)
{
    sparse_free(placer, sizeof(*placer));
}

void placer_occupy(struct placer *placer, int cpu)
{
    const struct cpu_list *allowed = &placer->host->allowed;

    placer->load[cpu]++;
    for (uint32_t i = 0; i < allowed->count; i++)
        if (host_same_core(placer->host, cpu, allowed->cpus[i]))
            placer->core_load[allowed->cpus[i]]++;
}

static uint32_t occupancy(const struct placer *placer, int cpu)
{
    return (uint32_t)placer->load[cpu] << 16 | placer->core_load[cpu];
}

/* Whether a CPU is as free as any, and belongs to the domain wherever that lies. */
static bool is_candidate(const struct placer *placer, const struct domain *domain, uint32_t least,
                         int cpu)
{
    return occupancy(placer, cpu) == least && host_core_kind(placer->host, cpu) == domain->kind &&
           !(domain->avoids_cpu0 && host_same_core(placer->host, 0, cpu));
}

/* Counts a domain's free cores, up to `wanted`, and adds the CPUs that it looked at to `seen`. */
static uint32_t count_cores(const struct placer *placer, const struct domain *domain,
                            uint32_t least, uint32_t wanted, struct cpu_set *seen)
{
    struct cpu_set cores = {0};
    uint32_t count = 0;

    for (uint32_t i = 0; i < placer->offered->count && count < wanted; i++) {
        int cpu = placer->offered->cpus[i];

        if (!is_candidate(placer, domain, least, cpu) ||
            (domain->levels && host_apart(placer->host, domain->first, cpu) & domain->levels))
            continue;

        int core = host_group(placer->host, cpu, HOST_CORE);
        count += cpu_set_add(&cores, core == HOST_UNKNOWN ? cpu : core);
        cpu_set_add(seen, cpu);
    }
    return count;
}

/* Sets domain->first, so that the domain has `wanted` free cores and is near the previous set. */
static bool find_domain(const struct placer *placer, struct domain *domain, uint32_t least,
                        uint32_t wanted)
{
    bool is_first_set = placer->previous == HOST_UNKNOWN;
    unsigned nearest = UINT32_MAX, lone_cores = 0;
    struct domain tried = *domain;
    struct cpu_set seen = {0};

    for (uint32_t i = 0; i < placer->offered->count && lone_cores < MAX_LONE_CORES; i++) {
        tried.first = placer->offered->cpus[i];

        unsigned apart = is_first_set ? 0 : host_apart(placer->host, placer->previous, tried.first);
        if (apart >= nearest || cpu_set_has(&seen, tried.first) ||
            !is_candidate(placer, &tried, least, tried.first))
            continue;

        uint32_t cores = count_cores(placer, &tried, least, wanted, &seen);
        if (cores == wanted) {
            nearest = apart;
            *domain = tried;
        }
        lone_cores += is_first_set && cores == 1 && wanted > 1;
    }
    return nearest != UINT32_MAX;
}

/* The fastest kind that has two free cores, or else one; then the smallest domain of that kind. */
static struct domain choose_domain(const struct placer *placer, uint32_t wanted)
{
    static const unsigned levels[] = {LLC | NODE | SOCKET, LLC | SOCKET, NODE | SOCKET, SOCKET, 0};
    uint32_t least = UINT32_MAX, cores = 0;
    struct cpu_set ignored = {0};
    struct domain domain = {0};

    for (uint32_t i = 0; i < placer->offered->count; i++)
        least = (uint32_t)min_u64(least, occupancy(placer, placer->offered->cpus[i]));
    for (unsigned kind = 0; kind < HOST_MAX_KINDS && cores < min_u64(wanted, 2); kind++) {
        uint32_t count =
            count_cores(placer, &(struct domain){.kind = kind}, least, wanted, &ignored);

        if (count > cores) {
            cores = count;
            domain.kind = kind;
        }
    }
    /* The last attempt is the whole kind, so it succeeds. */
    for (size_t attempt = 0; attempt < 2 * COUNT_OF(levels); attempt++) {
        domain.levels = levels[attempt / 2];
        domain.avoids_cpu0 = attempt % 2 == 0;
        if (find_domain(placer, &domain, least, cores))
            break;
    }
    return domain;
}

/* Lower is better. Each reason outweighs all that follow it. */
static uint64_t cost_of(const struct placer *placer, const struct domain *domain, int cpu)
{
    unsigned apart = host_apart(placer->host, domain->first, cpu);
    unsigned kind = host_core_kind(placer->host, cpu);
    bool spares_cpu0 = domain->avoids_cpu0 || placer->core_load[cpu];
    uint64_t cost = occupancy(placer, cpu);

    cost = cost * (HOST_MAX_KINDS + 1) + (kind == domain->kind ? 0 : 1 + kind);
    cost = cost * 2 + ((apart & domain->levels) != 0);
    cost = cost * 2 + (spares_cpu0 && host_same_core(placer->host, 0, cpu));
    return cost * LEVEL_BIT(HOST_LEVELS) + apart;
}

static int take_best(struct placer *placer, const struct domain *domain, int last_resort)
{
    uint64_t lowest = UINT64_MAX;
    int best = last_resort;

    for (uint32_t i = 0; i < placer->offered->count; i++) {
        int cpu = placer->offered->cpus[i];
        uint64_t cost = cost_of(placer, domain, cpu);

        if (cpu != last_resort && cost < lowest) {
            lowest = cost;
            best = cpu;
        }
    }
    placer_occupy(placer, best);
    return best;
}

void placer_take(struct placer *placer, uint32_t count, int *cpus)
{
    struct domain domain = choose_domain(placer, count);

    for (uint32_t i = 0; i < count; i++)
        cpus[i] = take_best(placer, &domain, HOST_UNKNOWN);
    placer->previous = domain.first;
}

int placer_peek(const struct placer *placer, uint32_t count)
{
    return choose_domain(placer, count).first;
}

int placer_take_near(struct placer *placer, int cpu)
{
    struct domain domain = {cpu, LLC | NODE | SOCKET, host_core_kind(placer->host, cpu), true};

    return take_best(placer, &domain, cpu);
}
