/* What an architecture adds to the probes, in bench/probes/NAME/probes.c. */
#pragma once

#include "bench/measure/job.h"

/* Each ends with an empty one. */
extern const struct probe arch_probes[];
extern const struct alias *const arch_aliases;

/* For ipi.multicast: refuses a method that this host lacks, and settles what the method needs. */
int arch_configure_multicast(struct job *job, enum abi_method method, struct error *error);

/* For lock.spin: refuses WAIT_YIELD or WAIT_KICK where KVM does not offer it. */
int arch_check_pv_lock(const struct job *job, enum abi_wait wait, struct error *error);

/* For tlb.all: settles how the whole TLB is flushed, and tells whether that way takes exits. */
void arch_configure_full_flush(struct job *job);
bool arch_full_flush_exits(const struct job *job);
