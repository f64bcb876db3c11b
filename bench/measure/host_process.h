/* The workload program as a process on the host, on the host CPUs that the vCPUs would have had. */
#pragma once

#include "bench/measure/run.h"

extern const struct guest_kind host_process;
