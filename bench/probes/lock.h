/* What an architecture provides to lock.spin, in bench/probes/NAME/pv_lock.c. */
#pragma once

#include "bench/measure/job.h"

/* Refuses WAIT_YIELD or WAIT_KICK where KVM does not offer it. */
int arch_check_pv_lock(const struct job *job, enum abi_wait wait, struct error *error);
