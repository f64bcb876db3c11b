/* The path of a paravirtual device. */
#include "bench/host/placement.h"
#include "bench/measure/probes.h"
#include "bench/measure/session.h"
#include "bench/util/json.h"
#include "vmm/worker.h"

#define SQPOLL_THREADS 3 /* the vCPU, the worker and the kernel's poller */

static const struct parameter worker = {"worker", "who answers; sync is an exit to the monitor",
                                        CHOICES("io_uring", "sqpoll", "read", "sync"),
                                        .fallback = "io_uring"};
static const struct parameter wait = {"state", "what the guest does until the interrupt",
                                      CHOICES_OF(ABI_TARGET_STATES), .fallback = "halted"};

static enum worker_kind kind_of(const struct job *job)
{
    return (enum worker_kind)job_value(job, "worker", WORKER_IO_URING);
}

static bool is_synchronous(const struct job *job)
{
    return kind_of(job) == WORKER_SYNC;
}

static bool is_asynchronous(const struct job *job)
{
    return !is_synchronous(job);
}

/* A core each while they last, then a CPU each. The poller never shares the vCPU's by choice. */
static struct worker_cpus place_worker(const struct job *job)
{
    const struct cpu_list *allowed = &job->host->allowed;
    int own = job->host_cpus[job->members[0].vcpu];
    int thread = placement_next_core(HOST_CPU_ROOT, allowed, own);
    int poller = placement_next_core(HOST_CPU_ROOT, allowed, thread);

    for (uint32_t i = allowed->count; i-- > 0 && (poller == own || poller == thread);)
        poller = allowed->cpus[i];
    return (struct worker_cpus){thread, poller == own ? thread : poller};
}

static int configure(struct job *job, struct error *error)
{
    uint32_t threads = kind_of(job) == WORKER_SQPOLL ? SQPOLL_THREADS : 1U + is_asynchronous(job);

    if (job->host->allowed.count < threads &&
        job_warn(job, "%u threads share %u host CPUs, so the figures include waiting for one",
                 threads, job->host->allowed.count) < 0)
        return error_no_memory(error);
    return worker_check(&job->host->kvm, kind_of(job), place_worker(job), error);
}

static int start_worker(struct session *session, struct error *error)
{
    const struct job *job = session->job;
    struct worker *started = NULL;
    int status = worker_start(&session->vm->vcpus[job->members[0].vcpu], kind_of(job),
                              place_worker(job), &started, error);

    session->probe_state = started;
    return status;
}

static void stop_worker(struct session *session)
{
    worker_stop(session->probe_state);
}

static bool name_cpus(const struct job *job, json_t *result)
{
    json_t *config = json_object_get(result, "config");
    struct worker_cpus cpus = place_worker(job);

    return json_put(config, "worker_cpu",
                    is_synchronous(job) || cpus.thread < 0 ? json_null()
                                                           : json_integer(cpus.thread)) &&
           (kind_of(job) != WORKER_SQPOLL ||
            json_put(config, "poller_cpu", json_integer(cpus.poller)));
}

const struct probe io_probes[] = {
    {"io.roundtrip", "doorbell, ioeventfd, worker, irqfd, until the interrupt is handled",
     .series = {"round_trip", "doorbell"}, .parameters = {&worker, &wait}, .configure = configure,
     .prepare = start_worker, .release = stop_worker, .conclude = name_cpus,
     .evidence = {INTERRUPTS_ARRIVE(),
                  EXACTLY("monitor.mmio", 0, "the doorbell missed the ioeventfd",
                          .applies = is_asynchronous),
                  EXACTLY("monitor.mmio", 1, "the doorbell missed the monitor",
                          .applies = is_synchronous)}},
    {0},
};
