/* A measurement is a job, and what its runs have found so far. */
#pragma once

#include "bench/measure/lifecycle.h"

enum status {
    RESULT_OK,
    RESULT_SKIPPED,
    RESULT_FAILED
};

/* What one VM of a group did in the window. */
struct vm_work {
    uint64_t operations;
    uint64_t entered_ns, ended_ns; /* since the window opened */
    double score;                  /* its command's own figure, or NAN */
};

/* One run over all its VMs, which are not independent of each other. Times are ns an operation. */
struct run_summary {
    double p50, p99, mean, cpu_ns, exits;
    double own[MAX_RUN_METRICS]; /* the metrics that are `per_run`, in their order */

    /* With --vms or --overcommit. */
    struct vm_work *vms;
    uint64_t window_ns, start_skew_ns;
    double overlap, ops_per_second, fairness;
};

struct group;

struct measurement {
    struct job job;

    /* The owner may change these before a run. */
    uint64_t runs_wanted;
    uint64_t samples; /* in a run; zero for as many as fit in the settings' time */
    uint64_t repeat;  /* zero until the first run has chosen it */
    bool keep_warm;   /* a lone VM then outlives its run, and takes the next one too */
    struct observer *observers;
    /*
     * NULL for a thread for each VM. Otherwise it has group_drive_vm() called for each VM at once,
     * returns when all have ended, and calls barrier_fail() for one that cannot start or dies.
     */
    void (*start_vms)(struct group *group);

    enum status status;
    struct error reason;      /* unless it is RESULT_OK */
    struct guest_fault fault; /* if a guest crashed */
    struct statistics
        *statistics; /* of the runs that ended; NULL if it was skipped from the start */
    size_t run_count;
    struct run_summary *runs;
    struct run *warm;
};

/* What this host cannot do leaves it skipped. Only bad input, no KVM and no memory are errors. */
int measurement_create(struct host *host, const struct choice *choice,
                       const struct settings *settings, struct measurement **created,
                       struct error *error);

/* Releases its observers too. Accepts NULL. */
void measurement_destroy(struct measurement *measurement);

/* Appends to the list. The observer must outlive the measurement, or have a `release`. */
void measurement_observe(struct measurement *measurement, struct observer *observer);

/* Forgets the runs so far, and any failure. */
void measurement_reset(struct measurement *measurement);

/* Closes the VM that keep_warm has kept. */
void measurement_close_vm(struct measurement *measurement);

/* Marks it skipped or failed, as the error's kind says. */
void measurement_abandon(struct measurement *measurement, const struct error *error);
