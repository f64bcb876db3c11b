/* What linux.exec records beside the time: the command's figure and output, and the causes. */
#pragma once

#include "bench/measure/result.h"
#include "bench/measure/run.h"

/* These count the exits that KVM has no counter for, where its tracepoints may be used. */
int exec_open_counters(struct run *run, struct error *error);
void exec_switch_counters(struct run *run, bool on);
void exec_close_counters(struct run *run);

int exec_record(struct run *run, struct error *error);

/* The output of a run that printed something else than the first, or NULL. */
const char *exec_other_output(const struct result *result);
void exec_conclude(struct result *result);
