#include "bench/measure/polling.h"

#include "bench/host/modules.h"

/* A halt that outlasts the ceiling, as one does when the host is busy, undoes a step. */
#define HALTS_PER_STEP 2

/* KVM starts at zero, and multiplies after each halt that polling for longer would have caught. */
uint64_t polling_settling_halts(const struct job *job)
{
    if (!job->probe->splits_wake_ups && !job_has(job, &parameter_idle))
        return 0;

    uint64_t ceiling_ns = job->vm.halt_poll_ns == HALT_POLL_DEFAULT
                              ? module_parameter("kvm", "halt_poll_ns")
                              : (uint64_t)job->vm.halt_poll_ns;
    if (job_value(job, &parameter_idle) >= ceiling_ns)
        return 0;

    uint64_t factor = module_parameter("kvm", "halt_poll_ns_grow"), steps = 1;
    for (uint64_t ns = max_u64(module_parameter("kvm", "halt_poll_ns_grow_start"), 1);
         factor > 1 && ns < ceiling_ns; ns *= factor)
        steps++;
    return HALTS_PER_STEP * steps;
}
