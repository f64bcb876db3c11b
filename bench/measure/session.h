/*
 * A session is one VM of a job, booted and ready to be sampled any number of times.
 *
 * Sampling goes in stretches. The recording vCPUs take batches of samples until the stretch's quota
 * or time is used up, and park. The other members keep running from one stretch to the next.
 */
#pragma once

#include "bench/measure/job.h"
#include "vmm/watchdog.h"

/* With the monitor's clock, N samples are the gaps between N + 1 exits. */
#define EXIT_LOG_RECORDS (ABI_BATCH_SAMPLES + 1)

/* A stretch ends at `samples`, or when `ns` have passed and each vCPU has `min_samples`. */
struct stretch {
    uint64_t samples;
    uint64_t ns; /* zero for no limit */
    uint64_t min_samples;
    bool timed; /* otherwise it is a warm-up */
};

/* A member's state within the current stretch. */
struct seat {
    uint64_t quota, taken;
    uint64_t unsampled; /* exits that only began a batch of the monitor's clock */
    uint64_t cpu_ns;
    uint64_t tallies[GUEST_COUNTERS]; /* when timing began */
    uint64_t polls, waited_ns;        /* KVM's counts after the previous wake-up */
};

struct session {
    struct job *job;
    struct vm *vm;
    struct crowd *crowd; /* if it is one of several VMs */
    struct watchdog watchdog;
    struct seat *seats; /* one for each of the job's members */
    void *probe_state;  /* for the probe's hooks */

    struct stretch stretch;
    uint64_t opened_ns, started_ns;
    uint64_t paused_before_ns;
    pthread_mutex_t lock; /* over `series` and the observer, while vCPUs run */
    struct histogram series[SERIES_COUNT];
};

/* Creates the VM, boots every vCPU, checks the topology they see, and lets the payload set up. */
int session_open(struct job *job, struct session **opened, struct error *error);
void session_close(struct session *session); /* accepts NULL */

/* One run: a warm-up, then the timed samples, added to the job's findings. Leaves the VM stopped.
 */
int session_run(struct session *session, struct error *error);

/* The steps of a run, for those who sample several VMs at once. */
int session_warm_up(struct session *session, struct error *error);
struct stretch session_timed_stretch(const struct session *session);
int stretch_start(struct session *session, const struct stretch *stretch, struct error *error);
int stretch_finish(struct session *session, struct error *error);

/* The member that a vCPU is, as an index of job->members and of `seats`. */
uint32_t session_member(const struct session *session, const struct vcpu *vcpu);

/* In batches.c: the VM's hooks, and the arming of a recording vCPU for its next batch. */
enum action on_batch_done(void *context, struct vcpu *vcpu);
enum action on_log_full(void *context, struct vcpu *vcpu);
bool arm_batch(struct session *session, struct vcpu *vcpu);
void show_exits(struct session *session, struct vcpu *vcpu);

/* In accounts.c: what is counted around the timed samples, and added to the job's findings. */
int accounts_begin(struct session *session, struct error *error);
int accounts_end(struct session *session, struct error *error);
