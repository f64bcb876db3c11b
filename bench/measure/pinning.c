#include "bench/measure/pinning.h"

#include <stdlib.h>

#include "bench/host/numa.h"
#include "bench/host/placement.h"
#include "bench/host/placer.h"
#include "vmm/text.h"
#include "vmm/threads.h"

static const struct metric local_memory = {"local_memory_share", "share", MERGE_MIN};

/* The host CPUs that a VM group shares, each once. Too large for a small stack. */
struct pool {
    int cpus[HOST_MAX_CPUS];
    uint32_t count;
    uint16_t listed[HOST_MAX_CPUS]; /* as --pin names them */
};

int pinning_cpu(const struct job *job, uint32_t vm, uint32_t role)
{
    return job_host_cpus(job, vm)[job->roles[role].vcpu];
}

static bool is_pinned(const struct job *job)
{
    return placement_policy(job->settings.pin) != POLICY_NONE;
}

static int allocate_cpus(struct job *job, struct error *error)
{
    size_t vcpus = (size_t)job->vms * topology_vcpus(&job->vm.topology);
    size_t threads = vcpus + (size_t)job->vms * job->helpers;

    if (!(job->host_cpus = calloc(threads, sizeof(int))))
        return error_no_memory(error);
    for (size_t i = 0; i < threads; i++)
        job->host_cpus[i] = NOT_PINNED;
    job->helper_cpus = job->host_cpus + vcpus;
    return 0;
}

static void warn_of_shared_cpus(struct job *job, const struct cpu_set *busy)
{
    uint32_t vcpus = topology_vcpus(&job->vm.topology), cpus = job->host->allowed.count, used = 0;
    bool shared = !is_pinned(job) && job->busy > cpus;
    struct cpu_set all = {0}, loaded = {0};

    for (uint32_t i = 0; is_pinned(job) && i < vcpus; i++) {
        used += cpu_set_add(&all, job->host_cpus[i]);
        shared |= cpu_set_has(busy, (int)i) && !cpu_set_add(&loaded, job->host_cpus[i]);
    }
    cpus = (uint32_t)max_u64(cpus, used); /* a list may name CPUs outside our affinity */

    const char *code = shared ? "shared-cpu" : "more-vcpus-than-cpus";
    const char *effect = shared
                             ? "busy vCPUs share a host CPU, so the figures include waiting for it"
                             : "the busy ones have a CPU each";
    if (vcpus > cpus)
        add_warning(&job->warnings, code, "%u vCPUs outnumber the %u host CPUs that we may use: %s",
                    vcpus, cpus, effect);
    else if (shared)
        add_warning(&job->warnings, code, "--pin: %s", effect);
}

/*
 * A list such as 3,4,11,12 is easily written for a host whose siblings are 3,11 and 4,12. The
 * remedy gives each guest core one of the list's host cores; without a remedy there is no warning.
 */
static void warn_of_split_cores(struct job *job)
{
    struct host_topology *host = job->host->topology;
    uint32_t vcpus = topology_vcpus(&job->vm.topology), threads = job->vm.topology.threads;
    uint32_t matched = 0;
    struct cpu_set seen = {0};
    char list[sizeof(job->settings.pin)] = "";
    bool split = false;

    for (uint32_t i = 0; i < vcpus; i++)
        split |= i % threads && !host_same_core(host, job->host_cpus[i - 1], job->host_cpus[i]);
    for (uint32_t i = 0; split && i < vcpus && matched < vcpus; i++) {
        uint32_t found = 0;

        for (uint32_t c = 0; c < host->online.count; c++) {
            int cpu = host->online.cpus[c];

            if (host_same_core(host, job->host_cpus[i], cpu) && cpu_set_add(&seen, cpu) &&
                found++ < threads)
                text_append(list, sizeof(list), "%s%d", matched++ ? "," : "", cpu);
        }
        if (matched % threads)
            return;
    }
    if (matched == vcpus)
        add_warning(&job->warnings, "split-siblings",
                    "--pin: guest SMT siblings are on different host cores; --pin %s would match "
                    "the host's siblings",
                    list);
}

static void warn_of_joined_cores(struct job *job)
{
    struct host_topology *host = job->host->topology;
    uint32_t vcpus = topology_vcpus(&job->vm.topology), threads = job->vm.topology.threads;

    for (uint32_t a = 0; a < min_u64(vcpus, host->online.count); a++) {
        for (uint32_t b = 0; b < a - a % threads; b++) {
            if (job->host_cpus[a] == job->host_cpus[b] ||
                !host_same_core(host, job->host_cpus[a], job->host_cpus[b]))
                continue;
            add_warning(
                &job->warnings, "joined-cores",
                "--pin: vCPUs %u and %u are two guest cores, but share a host core; name CPUs of "
                "different cores, or give --smp threads",
                b, a);
            return;
        }
    }
}

static void warn_of_split_dies(struct job *job)
{
    const struct topology *shape = &job->vm.topology;
    uint32_t each = shape->clusters * shape->cores * shape->threads;

    for (uint32_t vcpu = 0; vcpu < topology_vcpus(shape); vcpu++) {
        if (!(host_apart(job->host->topology, job->host_cpus[vcpu - vcpu % each],
                         job->host_cpus[vcpu]) &
              LEVEL_BIT(HOST_LLC)))
            continue;
        add_warning(
            &job->warnings, "split-die",
            "--pin mirror: guest die %u does not fit in one host L3, and spans several; give "
            "--smp more dies, or fewer cores",
            vcpu / each);
        return;
    }
}

static int pin_one_vm(struct job *job, struct error *error)
{
    struct cpu_set busy = {0};

    job->vms = 1;
    TRY(allocate_cpus(job, error));
    for (uint32_t i = 0; i < job->busy; i++)
        cpu_set_add(&busy, (int)job->roles[i].vcpu);
    TRY(placement_choose(&(struct placement_request){job->host->topology, job->settings.pin,
                                                     &job->vm.topology, &busy, job->helpers},
                         job->host_cpus, error));
    warn_of_shared_cpus(job, &busy);
    if (placement_policy(job->settings.pin) == POLICY_LIST) {
        warn_of_split_cores(job);
        warn_of_joined_cores(job);
    }
    if (placement_policy(job->settings.pin) == POLICY_MIRROR)
        warn_of_split_dies(job);
    return 0;
}

static int pool_from_list(const struct job *job, struct pool *pool, struct error *error)
{
    struct cpu_set seen = {0};
    struct cpu_list list = {0, pool->listed};

    TRY(placement_list(job->host->topology, job->settings.pin, &list, error));
    pool->count = 0;
    for (uint32_t i = 0; i < list.count; i++)
        if (cpu_set_add(&seen, list.cpus[i]))
            pool->cpus[pool->count++] = list.cpus[i];
    return 0;
}

/* Each VM's CPUs are chosen together. If there are enough, some near them stay free for helpers. */
static int spread_pool(const struct job *job, struct pool *pool, struct error *error)
{
    uint32_t spare = job->vms * (job->busy + job->helpers) <= pool->count ? job->helpers : 0;
    struct placer *placer = placer_new(job->host->topology);

    if (!placer)
        return error_no_memory(error);
    for (uint32_t done = 0; done < job->shared_cpus; done += job->busy)
        placer_take(placer, (uint32_t)min_u64(job->busy, job->shared_cpus - done) + spare,
                    &pool->cpus[done]);
    placer_free(placer);
    return 0;
}

/* Whichever of --vms and --overcommit is missing follows from using the whole pool. */
static int choose_sizes(struct job *job, const struct pool *pool, struct error *error)
{
    uint64_t busy = job->busy, ratio = job->settings.overcommit;
    uint64_t vms = job->settings.vms ? job->settings.vms : max_u64(ratio * pool->count / busy, 1);
    uint64_t cpus = ratio ? divide_up(vms * busy, ratio) : min_u64(vms * busy, pool->count);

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
    job->shared_cpus = is_pinned(job) ? (uint32_t)cpus : pool->count;
    if (ratio && vms * busy != ratio * job->shared_cpus)
        add_warning(&job->warnings, "overcommit-inexact",
                    "--overcommit %zu is not met exactly: %zu busy vCPUs have %u host CPUs",
                    (size_t)ratio, (size_t)(vms * busy), job->shared_cpus);
    return 0;
}

/* Busy vCPUs take the CPUs in turn, so those of one VM share a CPU only if they must. */
static int pin_group(struct job *job, struct pool *pool, struct error *error)
{
    enum policy policy = placement_policy(job->settings.pin);

    if (policy == POLICY_MIRROR)
        return error_input(error, "--pin mirror is for one VM; with --vms or --overcommit, use a "
                                  "CPU list, spread or none");
    pool->count = job->host->allowed.count;
    if (policy == POLICY_LIST)
        TRY(pool_from_list(job, pool, error));
    TRY(choose_sizes(job, pool, error));
    if (policy == POLICY_SPREAD)
        TRY(spread_pool(job, pool, error));
    TRY(allocate_cpus(job, error));
    for (uint32_t vm = 0; policy != POLICY_NONE && vm < job->vms; vm++) {
        int *host_cpus = job_host_cpus(job, vm);
        size_t first = (size_t)vm * job->busy;

        /* Idle vCPUs stay with the VM's busy ones, and so on its node. */
        for (size_t i = 0; i < topology_vcpus(&job->vm.topology); i++)
            host_cpus[i] = pool->cpus[(first + i % max_u64(job->busy, 1)) % job->shared_cpus];
        for (size_t i = 0; i < job->busy; i++)
            host_cpus[job->roles[i].vcpu] = pool->cpus[(first + i) % job->shared_cpus];
    }
    return 0;
}

/* A VM's helpers go as near to its first sender as the busy vCPUs of all VMs let them. */
static int pin_helpers(struct job *job, struct error *error)
{
    uint32_t threads = job->vms * (job->busy + job->helpers);
    bool shared = !is_pinned(job) && threads > job->host->allowed.count;
    struct placer *placer = placer_new(job->host->topology);

    if (!placer)
        return error_no_memory(error);
    for (uint32_t i = 0; is_pinned(job) && i < job->vms * job->busy; i++)
        placer_occupy(placer, pinning_cpu(job, i / job->busy, i % job->busy));
    for (uint32_t i = 0; is_pinned(job) && i < job->vms * job->helpers; i++) {
        job->helper_cpus[i] = placer_take_near(placer, pinning_cpu(job, i / job->helpers, 0));
        shared |= placer->load[job->helper_cpus[i]] > 1;
    }
    placer_free(placer);
    if (shared)
        add_warning(&job->warnings, "shared-cpu",
                    "%u threads share %u host CPUs, so the figures include waiting for one",
                    threads, job->host->allowed.count);
    return 0;
}

static void warn_of_mixed_kinds(struct job *job)
{
    struct host_topology *host = job->host->topology;
    int first = pinning_cpu(job, 0, 0);

    for (uint32_t i = 1; i < job->vms * job->busy; i++) {
        if (host_core_kind(host, pinning_cpu(job, i / job->busy, i % job->busy)) !=
            host_core_kind(host, first)) {
            add_warning(&job->warnings, "mixed-cores",
                        "busy vCPUs run on different kinds of core, fast and slow, so the figures "
                        "mix them; use fewer vCPUs, or give --pin CPUs of one kind");
            return;
        }
    }
}

int pinning_choose(struct job *job, struct error *error)
{
    job->helpers = job->probe->helpers ? job->probe->helpers(job) : 0;
    if (job->settings.vms || job->settings.overcommit) {
        struct pool *pool = calloc(1, sizeof(*pool));
        int status = pool ? pin_group(job, pool, error) : error_no_memory(error);

        free(pool);
        TRY(status);
    } else {
        TRY(pin_one_vm(job, error));
    }
    if (job->helpers)
        TRY(pin_helpers(job, error));
    if (!is_pinned(job))
        return 0;
    warn_of_mixed_kinds(job);
    host_note_cpu(job->host, pinning_cpu(job, 0, 0));
    if (job->guest->has_vm && job->host->topology->nodes > 1)
        job->vm.move_to = numa_move_to;
    return 0;
}

/* The model has read all nodes beforehand, so the threads of a VM group may ask at once. */
static int node_of(const struct run *run, int cpu)
{
    return host_group(run->job->host->topology, cpu, HOST_NODE);
}

struct creation {
    struct run *run;
    struct error *error;
    int status;
};

static void *create_vm(void *argument)
{
    struct creation *creation = argument;
    struct run *run = creation->run;
    struct vm_config config = run->job->vm;

    config.host_cpus = job_host_cpus(run->job, run->vm_index);
    creation->status = run->job->guest->create(run, &config, creation->error);
    return NULL;
}

/* Where busy vCPUs are on several nodes, each gets its own part of RAM by touching it first. */
int pinning_create_vm(struct run *run, struct error *error)
{
    const struct job *job = run->job;
    int first = pinning_cpu(job, run->vm_index, 0);
    struct creation creation = {run, error};
    pthread_t thread; /* it moves from node to node, which an embedder's thread must not */

    if (!job->vm.move_to) {
        create_vm(&creation);
        return creation.status;
    }
    if ((errno = thread_start(&thread, first, job->vm.kick_signal, create_vm, &creation)))
        return error_errno(error, "cannot start a thread on host CPU %d to create the VM", first);
    pthread_join(thread, NULL);
    TRY(creation.status);

    if (topology_nodes(&job->vm.topology) > 1) /* each is bound already */
        return 0;

    int node = node_of(run, first);
    numa_prefer(&run->vm->arena, node);
    for (uint32_t role = 1; role < job->busy; role++)
        if (node_of(run, pinning_cpu(job, run->vm_index, role)) != node)
            node = HOST_UNKNOWN;
    numa_prefer(&run->vm->ram, node);
    return 0;
}

void pinning_check_memory(struct run *run)
{
    struct cpu_set nodes = {0};

    if (!run->job->vm.move_to)
        return;
    for (uint32_t vcpu = 0; vcpu < run->vm->vcpu_count; vcpu++) {
        int node = node_of(run, job_host_cpus(run->job, run->vm_index)[vcpu]);

        if (node == HOST_UNKNOWN)
            return;
        cpu_set_add(&nodes, node);
    }
    metrics_record(&run->statistics->metrics, &local_memory, numa_share_on(run->vm, &nodes));
}
