/*
 * A run is one VM of a job, booted and ready to be sampled any number of times.
 *
 * Sampling goes in phases: a warm-up, then the timed one. The recording vCPUs take batches of
 * samples until the phase's quota or time is used up, and park. The other vCPUs keep running from
 * one phase to the next.
 */
#pragma once

#include "bench/measure/barrier.h"
#include "bench/measure/job.h"
#include "bench/measure/statistics.h"
#include "vmm/threads.h"
#include "vmm/watchdog.h"

/* A phase ends at `samples`, or when `ns` have passed and each vCPU has `min_samples`. */
struct phase {
    uint64_t samples;
    uint64_t ns; /* zero for no limit */
    uint64_t min_samples;
    bool timed; /* otherwise it is a warm-up */
};

/* What runs a job's workload: a bare payload, a Linux guest, or a process on the host. */
struct guest_kind {
    bool has_vm; /* if not, it needs no KVM, and run->vm stays NULL */
    /* Once for a job, after its roles and host CPUs are known: refuses what it cannot do. */
    int (*configure)(struct job *job, struct error *error);
    /*
     * Sets run->vm from `config`, or with no VM run->statistics->counter_hz. Nothing runs yet. The
     * driver stops and destroys the VM, and frees run->guest_state.
     */
    int (*create)(struct run *run, const struct vm_config *config, struct error *error);
    /* Returns once the workload is ready for its first phase. */
    int (*boot)(struct run *run, struct error *error);
    /* Optional. Before a phase and its snapshot: lets whatever records no samples run again. */
    void (*resume)(struct run *run);
    /* Optional: lets run->phase begin, and returns. Who samples calls sampling_begins() first. */
    int (*start)(struct run *run, struct error *error);
    /* Returns when the phase is over, with its samples handed to sampling_take(). */
    int (*wait)(struct run *run, struct error *error);
    /* With no VM. Both are called after a failed `create` too, if it has set run->guest_state. */
    void (*stop)(struct run *run);
    void (*destroy)(struct run *run);
};

struct json_t;

/* Watches a job's runs, for tracing and the like. They form a list; every function is optional. */
struct observer {
    struct observer *next;
    void *context;
    uint64_t batch_limit;   /* zero for the job's own */
    size_t exits_at_a_time; /* zero for as many as a log holds */

    /* On the controlling thread. `closing` is called even if `opened` failed. */
    int (*opened)(void *context, struct run *run, struct error *error);
    int (*warmed_up)(void *context, struct run *run, struct error *error);
    int (*timing_begins)(void *context, struct run *run, struct error *error);
    int (*timing_ended)(void *context, struct run *run, struct error *error);
    void (*closing)(void *context, struct run *run);

    /* On a vCPU's thread, one at a time, between samples: its exit log, then its timed batch. */
    void (*exits)(void *context, struct run *run, const struct vcpu *vcpu);
    void (*batch)(void *context, struct run *run, const struct vcpu *vcpu, size_t count);

    /* For one that keeps figures of its own: forget them, warn of them, write them, and go. */
    void (*reset)(void *context);
    void (*conclude)(void *context, struct result *result);
    bool (*describe)(void *context, const struct result *result, struct json_t *into);
    void (*release)(void *context);
};

/* The state of a vCPU that takes part. While it runs, only its own thread touches this. */
struct run_vcpu {
    _Alignas(ABI_CACHE_LINE) struct histogram series[SERIES_COUNT]; /* of the current phase */
    uint64_t quota, taken;
    uint64_t unsampled;        /* exits that only began a batch of the monitor's clock */
    uint64_t polls, waited_ns; /* KVM's counts after the previous wake-up */

    const uint64_t *guest_counters; /* GUEST_COUNTERS of them, or NULL; the guest kind sets it */
    uint64_t guest_before[GUEST_COUNTERS], cpu_ns_before; /* when timing began */
};

struct run {
    /* Set by whoever opens it. */
    const struct job *job;
    struct observer *observers;
    struct barrier *barrier;
    uint32_t vm_index;
    uint64_t repeat; /* zero until a warm-up has chosen it */
    size_t number;   /* how many runs of the job have ended before */
    struct phase timed;

    struct vm *vm;
    void *guest_state, *probe_state;
    struct watchdog watchdog;
    struct run_vcpu *vcpus;        /* in the order of job->roles */
    struct statistics *statistics; /* of the latest timed phase, with the series of any phase */
    pthread_mutex_t lock;          /* over the observers, while vCPUs run */

    struct phase phase;
    uint64_t opened_ns, started_ns; /* on monotonic_ns(); the second is the phase's */
    uint64_t entered_ns;            /* when this VM began to sample, which in a group is later */
    bool sampled;                   /* it has been through a timed phase */
};

/* A stopped workload can be resumed. */
static inline void run_stop(struct run *run)
{
    if (run->vm)
        vm_stop(run->vm);
    else if (run->guest_state && run->job->guest->stop)
        run->job->guest->stop(run);
}

/* The index, in job->roles and run->vcpus, of a vCPU that takes part. */
static inline uint32_t run_role(const struct run *run, const struct vcpu *vcpu)
{
    uint32_t vcpus = run->vm->vcpu_count;
    uint32_t after_first = (vcpu->index + vcpus - run->job->roles[0].vcpu) % vcpus;

    return (uint32_t)min_u64(after_first, run->job->busy - 1);
}

/* Whether a batch of samples can end on this vCPU. */
static inline bool run_may_record(const struct run *run, uint32_t role)
{
    return run->job->roles[role].records || run->job->probe->kind == OPERATION_TASK;
}

/* The vCPU at an index of job->roles. */
static inline struct vcpu *run_vcpu(const struct run *run, uint32_t role)
{
    return &run->vm->vcpus[run->job->roles[role].vcpu];
}
