/*
 * A crowd is one run of a job in several VMs at once. They boot, warm up together, and sample in
 * one common window. Their findings become the job's, as one run. See docs/overcommit.md.
 *
 * All that the VMs share is anonymous shared memory and eventfds, so each can be a thread or a
 * forked process. The library starts only threads.
 */
#pragma once

#include "bench/measure/job.h"

#define REPORT_TEXT_BYTES (64 * KIB)

/* What the VMs wait for each other to reach. */
enum stage {
    STAGE_BOOTED,
    STAGE_WARM,
    STAGE_SAMPLED, /* so that no VM's teardown disturbs another's last samples */
    STAGES
};

/* What one VM hands back. Only the pages that it writes take memory. */
struct vm_report {
    bool complete;
    uint64_t counter_hz;
    uint64_t started_ns, ended_ns; /* its timed stretch, on monotonic_ns() */
    struct findings findings;      /* its histograms point into `octaves`; its JSON is in `text` */
    char text[REPORT_TEXT_BYTES];
    uint64_t octaves[SERIES_COUNT][HISTOGRAM_OCTAVES][1U << HISTOGRAM_OCTAVE_BITS];
};

/* Lies in shared memory, at the same address in every process. */
struct crowd {
    struct job *job;
    uint32_t arrivals[STAGES];
    uint64_t reached_ns[STAGES];
    int reached_fds[STAGES]; /* each becomes readable when the last VM arrives */
    int failed_fd;
    int cancel_fd; /* readable once a VM has failed or the host is cancelled */
    bool failed;
    struct error error;     /* the first */
    struct member *members; /* the job's members for each VM, after the reports */
    struct vm_report reports[];
};

/* In place of a thread for each VM: set job->launcher. */
struct launcher {
    void *context;
    /*
     * Has crowd_run_vm() called for each of crowd->job->vms at once, and returns when all have
     * ended. Calls crowd_fail() for one that cannot start, or as soon as one dies.
     */
    void (*launch)(void *context, struct crowd *crowd);
};

/* One run, added to the job's findings; after a failure of any VM, nothing is added. */
int crowd_run(struct job *job, struct error *error);

/* The whole life of one VM. Hooks and observers see a copy of the job, with `vm_index` set. */
void crowd_run_vm(struct crowd *crowd, uint32_t index);

/* Waits until every VM has stopped sampling: a probe's final checks may be heavy. */
int crowd_leave_window(struct crowd *crowd, struct error *error);

/* Ends every VM's run. The first error is the run's. */
void crowd_fail(struct crowd *crowd, const struct error *error);

/* In crowd_place.c: settles job->vms, and the host CPU of each vCPU of each VM. */
int crowd_place(struct job *job, struct error *error);
bool crowd_add_config(const struct job *job, json_t *config);

/*
 * In crowd_findings.c. Of the metrics that a probe's hooks leave, integers are added up over VMs
 * and runs, reals are averaged, and lists are joined.
 */
int crowd_report(struct crowd *crowd, const struct job *copy, struct error *error);
int crowd_collect(const struct crowd *crowd, struct error *error);
bool crowd_conclude(const struct job *job, json_t *result);

/* Jain's index of a list of rates: 1 if all are equal, 1 / count if one has everything. */
double fairness_of(const json_t *rates);
