#include "bench/measure/polling.h"

#include <unistd.h>

#include "bench/host/modules.h"
#include "vmm/clock.h"

/* A halt that outlasts the ceiling, as one does when the host is busy, undoes a step. */
#define HALTS_PER_STEP 2

#define NAP_US 50
#define LONGEST_WAIT_NS NS_PER_S /* a host that does not trap halts never puts a vCPU to sleep */

static uint64_t poll_ceiling_ns(const struct job *job)
{
    return job->vm.halt_poll_ns == HALT_POLL_DEFAULT ? module_parameter("kvm", "halt_poll_ns")
                                                     : (uint64_t)job->vm.halt_poll_ns;
}

/* KVM starts at zero, and multiplies after each halt that polling for longer would have caught. */
uint64_t polling_settling_halts(const struct job *job)
{
    if (!job_has(job, &parameter_idle))
        return 0;

    uint64_t ceiling_ns = poll_ceiling_ns(job);
    if (job_value(job, &parameter_idle) >= ceiling_ns)
        return 0;

    uint64_t factor = module_parameter("kvm", "halt_poll_ns_grow"), steps = 1;
    for (uint64_t ns = max_u64(module_parameter("kvm", "halt_poll_ns_grow_start"), 1);
         factor > 1 && ns < ceiling_ns; ns *= factor)
        steps++;
    return HALTS_PER_STEP * steps;
}

/* A trace must show the path as hardware takes it, so an observed run makes no such call. */
uint64_t polling_sleep_ns(const struct run *run)
{
    const struct job *job = run->job;

    if (!job->host->kind.emulated || run->observers || job->vm.disabled_exits & DISABLE_HLT)
        return 0;
    return poll_ceiling_ns(job) + NS_PER_US;
}

int polling_await_sleep(const struct run *run, struct vcpu *waker)
{
    uint64_t end = monotonic_ns() + LONGEST_WAIT_NS;

    for (uint32_t i = run->job->senders; i < run->job->busy; i++) {
        const struct counters *counters = &run_vcpu(run, i)->counters;
        int sleeps = !counters->blocking_offset;

        while (!sleeps && monotonic_ns() < end &&
               !__atomic_load_n(&waker->run->immediate_exit, __ATOMIC_SEQ_CST)) {
            TRY(sleeps = counters_blocking(counters, &waker->error));
            if (!sleeps)
                usleep(NAP_US);
        }
    }
    return 0;
}
