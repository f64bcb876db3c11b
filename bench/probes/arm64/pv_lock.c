#include "bench/probes/lock.h"

int arch_check_pv_lock(const struct job *job, enum abi_wait wait, struct error *error)
{
    (void)job;
    (void)wait;
    return error_unsupported(error, "KVM has no kick or yield hypercall on arm64");
}
