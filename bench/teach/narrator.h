/* A run told as text: every exit with its time, its reason and the instruction behind it. */
#pragma once

#include "bench/measure/plan.h"
#include "bench/teach/code.h"

/* Runs the plan's one job. */
int narrate_exits(struct plan *plan, struct code *code, FILE *out, struct error *error);
