/* Workloads in which a thread runs on every other CPU, and the kernel must interrupt or await it.
 */
#pragma once

#include "guest/linux/workload.h"

extern const struct workload membarrier_workload, shootdown_workload, lock_workload;
