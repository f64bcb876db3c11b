/*
 * The one driver. It takes one run of a measurement in a group of VMs, which boot, warm up together
 * and sample in one common window. A lone VM is a group of one. See docs/reference/topology.md.
 */
#pragma once

#include "bench/measure/measurement.h"

/* The VMs of one run. With more than one, it lies in memory that forked processes share. */
struct group {
    struct measurement *measurement;
    struct barrier barrier;
    struct guest_fault fault;
    struct vm_work *work;  /* by VM */
    unsigned char *blocks; /* each VM's statistics, once it has ended */
};

/* Takes one run, and adds it to the measurement. After a failure of any VM, nothing is added. */
int group_run(struct measurement *measurement, struct error *error);

/* The whole life of one VM of several. For measurement->start_vms. */
void group_drive_vm(struct group *group, uint32_t index);

/* Means over the runs, with --vms or --overcommit. */
extern const struct metric metric_fairness, metric_overlap, metric_start_skew;

/*
 * Has them all time the same number of operations in a sample, or their tails could not be
 * compared. Call it before their first runs.
 */
void measurements_share_repeat(struct measurement *const *measurements, size_t count);
