/* How many VMs a job runs at once, and the host CPU of each of their vCPUs. */
#pragma once

#include "bench/measure/job.h"

/* Sets job->vms, job->shared_cpus and job->host_cpus. */
int pinning_choose(struct job *job, struct error *error);
