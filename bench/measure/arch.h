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

/* Reads the host's settings, for job->acceleration. */
struct acceleration arch_acceleration(const struct job *job);
