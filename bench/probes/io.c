/* The path of a paravirtual device. */
#include "bench/host/placement.h"
#include "bench/probes/rows.h"
#include "vmm/worker.h"

static const struct parameter worker = {"worker", "who answers; sync is an exit to the monitor",
                                        CHOICES("io_uring", "sqpoll", "read", "sync"),
                                        .fallback = "io_uring"};
static const struct parameter wait = {"state", "what the guest does until the interrupt",
                                      CHOICES_OF(ABI_TARGET_STATES), .fallback = "halted",
                                      .variant_of = &parameter_state};

static enum worker_kind kind_of(const struct job *job)
{
    return (enum worker_kind)job_value(job, &worker);
}

/* The worker, and with SQPOLL the kernel's poller. */
static uint32_t count_helpers(const struct job *job)
{
    return kind_of(job) == WORKER_SQPOLL ? 2 : kind_of(job) != WORKER_SYNC;
}

static struct worker_cpus place_worker(const struct job *job, uint32_t vm)
{
    const int *cpus = &job->helper_cpus[(size_t)vm * job->helpers];
    int poller = job->helpers > 1 ? cpus[1] : NOT_PINNED;

    return (struct worker_cpus){job->helpers ? cpus[0] : NOT_PINNED,
                                poller == NOT_PINNED ? job->host->allowed.cpus[0] : poller};
}

static int configure(struct job *job, struct error *error)
{
    if (job->settings.clock == CLOCK_MONITOR && kind_of(job) != WORKER_SYNC)
        return error_unsupported(error, "reaches the monitor's clock only with --set worker=sync");
    return worker_check(&job->host->kvm, kind_of(job), place_worker(job, 0), error);
}

static int start_worker(struct run *run, struct error *error)
{
    const struct job *job = run->job;
    struct worker *started = NULL;
    int status = worker_start(run_vcpu(run, 0), kind_of(job), place_worker(job, run->vm_index),
                              &started, error);

    run->probe_state = started;
    return status;
}

static void stop_worker(struct run *run)
{
    worker_stop(run->probe_state);
}

static double worker_cpu(const struct result *result)
{
    int cpu = place_worker(result->job, 0).thread;

    return cpu == NOT_PINNED ? NAN : (double)cpu;
}

static double poller_cpu(const struct result *result)
{
    return kind_of(result->job) == WORKER_SQPOLL ? (double)place_worker(result->job, 0).poller
                                                 : NAN;
}

static const struct metric metrics[] = {
    {"worker_cpu", .type = METRIC_INTEGER, .section = "config", .null_if_unknown = true,
     .derive = worker_cpu},
    {"poller_cpu", .type = METRIC_INTEGER, .section = "config", .derive = poller_cpu},
    {0},
};

const struct probe io_probes[] = {
    {"io.roundtrip", "doorbell, ioeventfd, worker, irqfd, until the interrupt is handled",
     .path = PATH_MAY_HALT | PATH_DEVICE, .series = {"round_trip", "doorbell"},
     .parameters = {&worker, &wait}, .helpers = count_helpers, .configure = configure,
     .prepare = start_worker, .release = stop_worker, .metrics = metrics,
     .evidence = CLAIMS(INTERRUPTS_ARRIVE(),
                        EXACTLY("monitor.mmio", 0, "the doorbell missed the ioeventfd",
                                WITH_ANY_BUT(&worker, WORKER_SYNC, "any worker but sync")),
                        EXACTLY("monitor.mmio", 1, "the doorbell missed the monitor",
                                WITH_CHOICE(&worker, WORKER_SYNC, "worker=sync")),
                        HALTS_STAY_IN_GUEST)},
    {0},
};
