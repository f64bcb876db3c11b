/* A run told as text: every exit with its time, its reason and the instruction behind it. */
#pragma once

#include "bench/measure/plan.h"
#include "bench/teach/code.h"

/* Runs the plan's one job. */
int narrate_exits(struct plan *plan, struct code *code, FILE *out, struct error *error);

/*
 * In steps.c. Single-steps the first sender through one timed region instead. Returns 1 if it has
 * cancelled the host itself, having seen enough.
 */
int narrate_steps(struct job *job, struct code *code, FILE *out, struct error *error);
