/* Workloads in which a task sleeps or yields, and another is scheduled. */
#pragma once

#include "guest/linux/workload.h"

extern const struct workload pipe_workload, futex_workload, sleep_workload, yield_workload;
