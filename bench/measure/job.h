/* A job is one probe under one set of settings on one host, and what its runs have found so far. */
#pragma once

#include "bench/host/host.h"
#include "bench/measure/settings.h"
#include "bench/measure/vcpu_state.h"
#include "bench/stats/histogram.h"

#define MAX_VALUES (MAX_PARAMETERS + 4)

/* How the host ended a halt. These follow a probe's own series. */
enum wake_up {
    WAKE_POLLED = ABI_SERIES,
    WAKE_SLEPT,
    WAKE_NOT_WAITING,
    SERIES_COUNT
};

enum phase {
    PHASE_SETUP,
    PHASE_TIMED,
    PHASES
};

/* A vCPU that takes part. */
struct member {
    uint32_t vcpu;
    enum abi_role role;
    bool records;
    uint64_t samples, cpu_ns;
    struct exit_totals exits[PHASES][EXIT_TYPES];
};

/* Sums over the timed samples of finished runs. */
struct findings {
    struct histogram series[SERIES_COUNT]; /* in ticks, for `repeat` operations */
    uint64_t operations;
    uint64_t timed_ns;
    uint64_t paused_ns;
    uint64_t tallies[GUEST_COUNTERS];
    json_t *counters; /* KVM's, by name */
    json_t *runs;     /* each run's median, in ns */
    json_t *metrics;  /* what a probe's hooks or an observer add */
    json_t *warnings;
    json_t *crowd; /* each run's throughput by VM, or NULL */
    bool clocks_differ;
};

/* Watches a job's VMs, for tracing and the like. Every function is optional. */
struct observer {
    void *context;
    /* On the controlling thread. `closing` is called even if `opened` failed. */
    int (*opened)(void *context, struct session *session, struct error *error);
    int (*warmed_up)(void *context, struct session *session, struct error *error);
    int (*timing_begins)(void *context, struct session *session, struct error *error);
    int (*timing_ended)(void *context, struct session *session, struct error *error);
    void (*closing)(void *context, struct session *session);
    /* On a vCPU's thread, one at a time, between samples: its timed batch, and its exit log. */
    void (*batch)(void *context, struct session *session, const struct vcpu *vcpu, size_t count);
    void (*exits)(void *context, struct session *session, const struct vcpu *vcpu);
    size_t exits_at_a_time; /* zero for as many as a log holds */
};

/* Findings that a higher layer keeps with a job, as the timeline does. */
struct annex {
    void (*reset)(struct annex *annex);
    bool (*conclude)(const struct job *job, json_t *result); /* false if memory ran out */
    void (*release)(struct annex *annex);
};

enum job_status {
    JOB_OK,
    JOB_SKIPPED,
    JOB_FAILED
};

struct job {
    struct host *host;
    const struct probe *probe;
    const struct alias *alias;
    struct settings settings;
    const struct observer *observer; /* may be NULL */
    struct annex *annex;             /* likewise; the job owns it */

    uint64_t values[MAX_VALUES]; /* in the order of probe_parameter() */
    struct vm_config vm;
    struct vcpu_state_config vcpu_state;
    int *host_cpus;                  /* by vCPU, for one VM after another */
    uint32_t vms, shared_cpus;       /* of a crowd; zero for a single VM */
    uint32_t vm_index;               /* in the copy of the job that one of a crowd's VMs has */
    const struct launcher *launcher; /* of a crowd's VMs; NULL for threads */
    uint32_t senders, targets;
    struct member *members; /* the senders, then the targets */
    unsigned user_roles;
    uint64_t batch_limit; /* the most samples that the guest may take without a pause */
    uint64_t repeat;      /* zero until the first run has chosen it */

    enum job_status status;
    struct error reason;
    struct guest_fault fault;
    struct findings findings;
};

/*
 * Works out the VM that the settings call for. What this host cannot do leaves a skipped job; only
 * bad input and lack of memory are errors. Release with job_free(), also after a failure.
 */
int job_init(struct job *job, struct host *host, const struct choice *choice,
             const struct settings *settings, struct error *error);
void job_free(struct job *job);

/* Forgets the runs so far. */
int job_reset(struct job *job, struct error *error);

/* Marks it skipped or failed, as the error's kind says. */
void job_abandon(struct job *job, const struct error *error);

/* A parameter's value, or `absent` if the probe has none of that name. */
uint64_t job_value(const struct job *job, const char *name, uint64_t absent);
void job_set_value(struct job *job, const char *name, uint64_t value);
/* A parameter's text, or NULL if the probe has none of that name. */
const char *job_text(const struct job *job, const char *name);

bool job_in_user_mode(const struct job *job, enum abi_role role);
enum abi_role job_recording_role(const struct job *job);
/* What one tick of a sample stands for, per operation. */
double job_ns_per_tick(const struct job *job);

/* Adds a warning to the result, once. Returns 0 or -ENOMEM. */
__attribute__((format(printf, 2, 3))) int job_warn(const struct job *job, const char *format, ...);

/* In cast.c: chooses the topology, if none was given, and the members. */
int job_cast(struct job *job, struct error *error);
