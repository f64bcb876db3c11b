/* The course of a run, on its controlling thread: boot, warm up, choose the repeat count, time. */
#pragma once

#include "bench/measure/run.h"

/* Creates and boots the VM of a run that has its first members set. Nothing is held after a
 * failure. */
int run_open(const struct run *wanted, struct run **opened, struct guest_fault *fault,
             struct error *error);

/* Accepts NULL. If the guest crashed, fills *fault, which may be NULL. */
void run_close(struct run *run, struct guest_fault *fault);

/* Warms up and takes the timed samples, which leave run->statistics filled and the VM stopped. */
int run_sample(struct run *run, struct error *error);

/* The first half of that. It chooses run->repeat, if that is zero. */
int run_warm_up(struct run *run, struct error *error);

/* One phase, from start to end. */
int run_phase(struct run *run, struct phase phase, struct error *error);
