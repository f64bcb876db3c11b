/* The host as we measure on it: its KVM, its kind and its CPUs. Jobs borrow one. */
#pragma once

#include <pthread.h>

#include "bench/host/fingerprint.h"
#include "bench/host/topology.h"
#include "vmm/kvm.h"

struct host_options {
    const char *device; /* NULL for host_default_device() */
    bool use_fd;        /* take `fd` instead; it stays the caller's */
    int fd;
    int kick_signal; /* zero for the default */
    struct kvm_observer observer;
    bool summary_only; /* as in struct host */
    bool reads_ahead;  /* call host_begin_fingerprint() as early as can be */
};

struct host {
    struct kvm kvm;
    struct error no_kvm; /* its code is zero if `kvm` is open */
    struct host_kind kind;
    struct host_topology *topology;
    struct cpu_list allowed; /* the topology's own */
    int kick_signal;
    int cancel_fd;
    uint64_t counter_hz;   /* known once a VM has been made */
    uint64_t counter_step; /* the ticks by which the counter is seen to jump; 0 if it is not */
    bool summary_only; /* the results will only be shown as a table, so host_summary() will do */

    /* Found on first use, perhaps by the reader thread: use the functions below. */
    double resolution;
    json_t *fingerprint;
    int noted_cpu; /* whose settings the fingerprint has, or HOST_UNKNOWN */
    pthread_t reader;
    bool reading;
};

/* $EXITLAB_DEVICE, or else /dev/kvm. */
const char *host_default_device(void);

/* A missing KVM is an error only of the jobs that need it. Nothing is held after a failure. */
int host_open(struct host *host, const struct host_options *options, struct error *error);
void host_close(struct host *host);

/* Repeats the failure to open KVM, if there was one. */
int host_check_kvm(const struct host *host, struct error *error);

/* Ends whatever is being measured, and all that follows. Safe from any thread or signal handler. */
void host_cancel(const struct host *host);
bool host_cancelled(const struct host *host);

/*
 * The fingerprint takes as long to read as a VM does to build, so a thread can read it meanwhile.
 * Every run waits for that thread before it samples.
 */
void host_begin_fingerprint(struct host *host);
void host_end_fingerprint(struct host *host);

/* A job will run on this CPU. The fingerprint has the settings of the first one noted. */
void host_note_cpu(struct host *host, int cpu);

/* Makes the next host_describe() read the host again. */
void host_forget_fingerprint(struct host *host);

/* The ticks in one step of the counter, which need not be whole. Not while the reader runs. */
double host_resolution(struct host *host);

/* A result file's `host`; NULL if memory ran out. */
json_t *host_describe(struct host *host);

/* The fingerprint for the default placement, without KVM and so without the counter's rate. */
json_t *host_inspect(void);
