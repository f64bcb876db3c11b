/* Which vCPUs of a VM take part in a probe, and in which role. */
#pragma once

#include "bench/measure/job.h"

/* Chooses the topology, if none was given, and resolves senders and targets to vCPU indices. */
int roles_assign(struct job *job, struct error *error);
