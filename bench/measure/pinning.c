#include "bench/measure/pinning.h"

#include <stdlib.h>
#include <strings.h>

#include "bench/host/placement.h"

/* Working memory, which is too large for a small stack. */
struct pool {
    bool busy[TOPOLOGY_MAX_VCPUS];
    bool taken[HOST_MAX_CPUS];
    int cpus[TOPOLOGY_MAX_VCPUS]; /* those that --pin offers, best first and each once */
    uint32_t count;
};

static int place(const struct job *job, const struct topology *topology, const bool *busy,
                 int *host_cpus, struct error *error)
{
    return placement_choose(&(struct placement_request){job->settings.pin, topology, busy,
                                                        &job->host->allowed, HOST_CPU_ROOT},
                            host_cpus, error);
}

static int pin_one_vm(struct job *job, struct pool *pool, struct error *error)
{
    uint32_t vcpus = topology_vcpus(&job->vm.topology), allowed = job->host->allowed.count;
    bool shared = job->busy > allowed;

    job->vms = 1;
    job->host_cpus = calloc(vcpus, sizeof(int));
    if (!job->host_cpus)
        return error_no_memory(error);
    for (uint32_t i = 0; i < job->busy; i++)
        pool->busy[job->roles[i].vcpu] = true;
    TRY(place(job, &job->vm.topology, pool->busy, job->host_cpus, error));
    for (uint32_t i = 0; i < vcpus; i++) {
        if (pool->busy[i] && job->host_cpus[i] != NOT_PINNED) {
            shared |= pool->taken[job->host_cpus[i]];
            pool->taken[job->host_cpus[i]] = true;
        }
    }

    const char *code = shared ? "shared-cpu" : "more-vcpus-than-cpus";
    const char *effect = shared
                             ? "busy vCPUs share a host CPU, so the figures include waiting for it"
                             : "the busy ones have a CPU each";
    if (vcpus > allowed)
        add_warning(&job->warnings, code, "%u vCPUs outnumber the %u host CPUs that we may use: %s",
                    vcpus, allowed, effect);
    else if (shared)
        add_warning(&job->warnings, code, "--pin: %s", effect);
    return 0;
}

static int find_pool(const struct job *job, struct pool *pool, struct error *error)
{
    const struct topology wide = topology_flat(TOPOLOGY_MAX_VCPUS);

    if (!strcasecmp(job->settings.pin, "mirror"))
        return error_input(error, "--pin mirror is for one VM; with --vms or --overcommit, use a "
                                  "CPU list, spread or none");
    for (size_t i = 0; i < COUNT_OF(pool->busy); i++)
        pool->busy[i] = true;
    TRY(place(job, &wide, pool->busy, pool->cpus, error));
    if (pool->cpus[0] == NOT_PINNED) {
        pool->count = (uint32_t)min_u64(job->host->allowed.count, COUNT_OF(pool->cpus));
        return 0;
    }
    for (size_t i = 0; i < COUNT_OF(pool->cpus); i++) {
        int cpu = pool->cpus[i];

        if (!pool->taken[cpu])
            pool->cpus[pool->count++] = cpu;
        pool->taken[cpu] = true;
    }
    return 0;
}

/* Whichever of --vms and --overcommit is missing follows from using the whole pool. */
static int choose_sizes(struct job *job, const struct pool *pool, struct error *error)
{
    uint64_t busy = job->busy, ratio = job->settings.overcommit;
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
    if (ratio && vms * busy != ratio * job->shared_cpus)
        add_warning(&job->warnings, "overcommit-inexact",
                    "--overcommit %zu is not met exactly: %zu busy vCPUs have %u host CPUs",
                    (size_t)ratio, (size_t)(vms * busy), job->shared_cpus);
    return 0;
}

/* Busy vCPUs take the CPUs in turn, so those of one VM share a CPU only if they must. */
static int pin_group(struct job *job, struct pool *pool, struct error *error)
{
    size_t vcpus = topology_vcpus(&job->vm.topology);

    TRY(find_pool(job, pool, error));
    TRY(choose_sizes(job, pool, error));
    job->host_cpus = calloc(job->vms * vcpus, sizeof(int));
    if (!job->host_cpus)
        return error_no_memory(error);
    for (size_t vm = 0; vm < job->vms; vm++) {
        int *host_cpus = &job->host_cpus[vm * vcpus];

        for (size_t i = 0; i < vcpus; i++)
            host_cpus[i] = pool->cpus[(vm + i) % job->shared_cpus];
        for (size_t i = 0; i < job->busy; i++)
            host_cpus[job->roles[i].vcpu] = pool->cpus[(vm * job->busy + i) % job->shared_cpus];
    }
    return 0;
}

int pinning_choose(struct job *job, struct error *error)
{
    struct pool *pool = calloc(1, sizeof(*pool));
    int status = !pool                                           ? error_no_memory(error)
                 : job->settings.vms || job->settings.overcommit ? pin_group(job, pool, error)
                                                                 : pin_one_vm(job, pool, error);

    free(pool);
    return status;
}
