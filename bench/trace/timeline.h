/* What --clock kernel and --breakdown add to a job and a result. See docs/reference/tracing.md. */
#pragma once

#include "bench/measure/measurement.h"
#include "bench/util/json.h"

/* Adds the timeline's observers, if the settings ask for one. This is a plan's `attach`. */
int timeline_attach(struct measurement *measurement, struct error *error);

/*
 * How many hardware exits in a result have a reason that matches a glob, ignoring case: "pause*"
 * finds VMX's PAUSE_INSTRUCTION and SVM's pause. NAN if they were not recorded, or not all.
 */
double timeline_exit_count(const json_t *result, const char *pattern);
