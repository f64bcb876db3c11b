/* KVM's halt polling, as far as a warm-up must know of it. */
#pragma once

#include "bench/measure/job.h"

/* How many halts each vCPU needs before its polling time has stopped growing. */
uint64_t polling_settling_halts(const struct job *job);
