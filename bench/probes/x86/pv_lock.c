#include "bench/probes/lock.h"
#include "bench/probes/x86/rows.h"

int arch_check_pv_lock(const struct job *job, enum abi_wait wait, struct error *error)
{
    if (job->host->kind.interprets_kernel_mode)
        return error_unsupported(error, "this back end has no hypercalls for PV kick or yield");
    if (job_in_user_mode(job, ROLE_SENDER))
        return error_unsupported(error, "hypercalls need kernel mode; leave out --mode user");
    if (wait == WAIT_KICK && job->vm.disabled_exits & DISABLE_HLT)
        return error_unsupported(error, "a kick needs HLT exits; leave hlt out of --disable-exits");
    if (!x86_has(&job->host->kvm, wait == WAIT_KICK ? X86_PV_UNHALT : X86_PV_SCHED_YIELD))
        return error_unsupported(error, "this KVM does not offer that hypercall");
    return 0;
}
