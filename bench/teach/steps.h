/* Single-stepping one timed region, with the registers that each instruction changes. */
#pragma once

#include "bench/measure/plan.h"
#include "bench/teach/code.h"
#include "bench/teach/ioctls.h"

/*
 * Runs the plan's one job, and steps its first sender. Returns 1 if it has cancelled the host
 * itself, having seen enough.
 */
int narrate_steps(struct plan *plan, struct code *code, struct ioctl_list *ioctls,
                  struct error *error);
