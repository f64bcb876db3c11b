/* The counts taken on either side of a run's timed phase. Their change goes into its statistics. */
#pragma once

#include "bench/measure/run.h"

/* With the VM made and no vCPU running: opens KVM's counters. */
int snapshot_open(struct run *run, struct error *error);

/* The recording vCPUs must be parked. The second leaves the workload stopped. */
int snapshot_begin(struct run *run, struct error *error);
int snapshot_end(struct run *run, struct error *error);

/* How many senders were sampling at an average moment: 0 for one at a time, 1 for all. */
extern const struct metric metric_sender_overlap;
