/* How many VMs a crowd has, and which host CPUs they share. */
#include <stdlib.h>
#include <strings.h>

#include "bench/host/placement.h"
#include "bench/measure/crowd.h"
#include "bench/util/json.h"

/* The host CPUs that --pin offers, best first and each once. */
struct pool {
    int cpus[TOPOLOGY_MAX_VCPUS];
    uint32_t count;
};

static int find_pool(const struct job *job, struct pool *pool, struct error *error)
{
    const struct topology wide = topology_flat(TOPOLOGY_MAX_VCPUS);
    bool busy[TOPOLOGY_MAX_VCPUS], taken[HOST_MAX_CPUS] = {0};

    if (!strcasecmp(job->settings.pin, "mirror"))
        return error_input(error, "--pin mirror is for one VM; with --vms or --overcommit, use a "
                                  "CPU list, spread or none");
    for (size_t i = 0; i < COUNT_OF(busy); i++)
        busy[i] = true;
    TRY(placement_choose(&(struct placement_request){job->settings.pin, &wide, busy,
                                                     &job->host->allowed, HOST_CPU_ROOT},
                         pool->cpus, error));
    pool->count = 0;
    if (pool->cpus[0] == NOT_PINNED) {
        pool->count = (uint32_t)min_u64(job->host->allowed.count, COUNT_OF(pool->cpus));
        return 0;
    }
    for (size_t i = 0; i < COUNT_OF(pool->cpus); i++) {
        int cpu = pool->cpus[i];

        if (!taken[cpu])
            pool->cpus[pool->count++] = cpu;
        taken[cpu] = true;
    }
    return 0;
}

/* Whichever of --vms and --overcommit is missing follows from using the whole pool. */
static int choose_sizes(struct job *job, const struct pool *pool, struct error *error)
{
    uint64_t busy = job->senders + job->targets, ratio = job->settings.overcommit;
    uint64_t vms = job->settings.vms ? job->settings.vms : max_u64(ratio * pool->count / busy, 1);
    uint64_t cpus = ratio ? divide_up(vms * busy, ratio) : min_u64(vms * busy, pool->count);
    bool pinned = pool->cpus[0] != NOT_PINNED;

    if (vms > MAX_VMS)
        return error_input(error,
                           "--overcommit: %zu VMs is over the limit of %d; use a lower ratio, or "
                           "fewer host CPUs with --pin",
                           (size_t)vms, MAX_VMS);
    if (cpus > pool->count)
        return error_unsupported(error,
                                 "needs %zu host CPUs for %zu busy vCPUs at --overcommit %zu, and "
                                 "has %u; use fewer VMs or vCPUs, or a higher ratio",
                                 (size_t)cpus, (size_t)(vms * busy), (size_t)ratio, pool->count);
    job->vms = (uint32_t)vms;
    job->shared_cpus = pinned ? (uint32_t)cpus : pool->count;
    if (ratio && vms * busy != ratio * job->shared_cpus &&
        job_warn(job, "--overcommit %zu is not met exactly: %zu busy vCPUs have %u host CPUs",
                 (size_t)ratio, (size_t)(vms * busy), job->shared_cpus) < 0)
        return error_no_memory(error);
    return 0;
}

/* Busy vCPUs take the CPUs in turn, so those of one VM share a CPU only if they must. */
int crowd_place(struct job *job, struct error *error)
{
    size_t vcpus = topology_vcpus(&job->vm.topology), busy = job->senders + job->targets;
    struct pool pool;

    TRY(find_pool(job, &pool, error));
    TRY(choose_sizes(job, &pool, error));
    job->vm.host_cpus = job->host_cpus = calloc(job->vms * vcpus, sizeof(int));
    if (!job->host_cpus)
        return error_no_memory(error);
    for (size_t vm = 0; vm < job->vms; vm++) {
        int *host_cpus = &job->host_cpus[vm * vcpus];

        for (size_t i = 0; i < vcpus; i++)
            host_cpus[i] = pool.cpus[(vm + i) % job->shared_cpus];
        for (size_t i = 0; i < busy; i++)
            host_cpus[job->members[i].vcpu] = pool.cpus[(vm * busy + i) % job->shared_cpus];
    }
    return 0;
}

/* In the order in which crowd_place() gave them out. Null if the vCPUs are not pinned. */
static json_t *shared_cpus(const struct job *job)
{
    size_t vcpus = topology_vcpus(&job->vm.topology), busy = job->senders + job->targets;

    if (job->host_cpus[0] == NOT_PINNED)
        return json_null();

    json_t *cpus = json_array();
    bool complete = true;
    for (size_t i = 0; i < job->shared_cpus; i++)
        complete &= json_push(
            cpus, json_integer(job->host_cpus[i / busy * vcpus + job->members[i % busy].vcpu]));
    return json_finish(cpus, complete);
}

bool crowd_add_config(const struct job *job, json_t *config)
{
    const struct settings *asked = &job->settings;

    if (!job->vms)
        return (!asked->vms || json_put(config, "vms", json_count(asked->vms))) &&
               (!asked->overcommit ||
                json_put(config, "overcommit", json_count(asked->overcommit)));
    return json_put(config, "vms", json_count(job->vms)) &&
           json_put(
               config, "overcommit",
               json_figure((double)job->vms * (job->senders + job->targets) / job->shared_cpus)) &&
           json_put(config, "shared_cpus", shared_cpus(job));
}
