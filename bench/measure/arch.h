/* What an architecture adds to every job, in bench/measure/NAME/configure.c. */
#pragma once

#include "bench/measure/job.h"

/* The architecture's names for KVM's counters, and ARCH_* macros for the shared rows. */
#include "host/names.h"

extern const struct parameter *const arch_common_parameters[]; /* of every probe; NULL-terminated */
extern const struct parameter arch_tlb_parameter;              /* chooses the form of a flush */
extern const struct need arch_need_timer;

/* Settles the architecture's parameters, and refuses what this host lacks. */
int arch_configure_job(struct job *job, struct error *error);

/* What the host's settings say that the processor and KVM do for a job's guest. */
struct acceleration {
    bool nested_paging;    /* EPT or NPT */
    bool posts_interrupts; /* APICv, AVIC, or a GICv4.1's direct SGIs */
    bool virtualises_ipis; /* the sender takes no exit either */
    bool fast_ipis;        /* KVM sends an IPI to one vCPU without leaving its inner loop */
    bool advances_timer;   /* KVM fires the guest's timer early, and spins until the deadline */
    bool hides_eoi_exits;  /* an EOI may trap, and be answered before KVM counts an exit */
};
struct acceleration arch_acceleration(const struct job *job);
