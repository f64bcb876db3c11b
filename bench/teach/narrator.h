/* A run told as text: every exit with its time, its reason and the instruction behind it. */
#pragma once

#include "bench/measure/plan.h"
#include "bench/teach/code.h"
#include "bench/teach/ioctls.h"

/* Runs the plan's one job. Afterwards `code` points into a VM that is gone, and can only be closed.
 */
int narrate_exits(struct plan *plan, struct code *code, struct ioctl_list *ioctls,
                  struct error *error);
