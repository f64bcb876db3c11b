/* Single-stepping one timed region, with the registers that each instruction changes. */
#pragma once

#include "bench/measure/plan.h"
#include "bench/teach/code.h"

/*
 * Runs the plan's one job, and steps its first sender. Returns 1 if it has cancelled the host
 * itself, having seen enough.
 */
int narrate_steps(struct plan *plan, struct code *code, FILE *out, struct error *error);
