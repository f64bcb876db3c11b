/* A pointer chase through memory that the kernel has mapped. */
#pragma once

#include "guest/linux/workload.h"

extern const struct workload chase_workload;
