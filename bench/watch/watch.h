/*
 * Looking at another process's VM, without touching it. Three sources each give what they can:
 * /proc, KVM's counters, and short slices of KVM's tracepoints. See docs/howto/watch.md.
 */
#pragma once

#include <sys/types.h>

#include "bench/host/host.h"
#include "bench/stats/histogram.h"
#include "bench/trace/ring.h"
#include "bench/util/json.h"

#define WATCH_INTERVALS 10 /* equal parts of a watch, which a comparison takes as its runs */
#define MAX_WATCHED_VCPUS 1024
#define MAX_EXIT_KINDS 256
#define MAX_IDLE_TIMES 10000
#define RECENT_SCANS 8

/* What an exit was about, beyond its reason. */
enum detail_kind {
    DETAIL_NONE,
    DETAIL_PORT,
    DETAIL_MSR,
    DETAIL_MMIO,
    DETAIL_SYSREG
};

#define SYSREG_ENCODING 0x3ffc1e /* the bits of ESR_EL2 that name a system register */

struct detail {
    enum detail_kind kind;
    uint64_t address;
};

struct exit_kind {
    const char *reason;
    struct detail detail;
    uint64_t traced[WATCH_INTERVALS];
    struct histogram latency; /* ns on a host CPU, from the exit to the next entry */
};

struct thread_times {
    uint64_t cpu_ns, queued_ns;
    uint64_t guest_ns; /* as the scheduler's ticks found it */
};

/* Time as the scheduler's ticks found it. `user_ns` includes the guest's. */
struct ticked {
    uint64_t user_ns, system_ns;
};

struct watched_vcpu {
    pid_t thread;
    bool present; /* at the latest scan */
    struct thread_times latest;
    uint64_t cpu_ns;               /* during the watch */
    uint16_t recent[RECENT_SCANS]; /* the host CPUs on which scans found it */
    size_t scans;

    struct ring ring;
    /* The exit that it is in, if `reason` is not NULL. */
    const char *reason;
    struct detail detail;
    uint64_t on_cpu_since, on_cpu_ns;
};

enum kvm_count {
    COUNT_EXITS,
    COUNT_HALTS,
    COUNT_POLLED,
    COUNT_SLEPT,
    COUNT_POLL_NS,
    COUNT_VAIN_POLL_NS,
    KVM_COUNTS
};

/* What happened in one of the WATCH_INTERVALS, or in all. */
struct interval {
    double ns, process_cpu_ns;
    double cpu_ns, queued_ns, user, system, guest; /* of the vCPU threads */
    double counts[KVM_COUNTS];
    double traced_ns, traced_exits, traced_polled, traced_slept;
};

#define MAX_DETAIL_EVENTS 4

struct watch {
    pid_t pid;
    int folder; /* /proc/PID, which stays this process's even if its number is reused */
    char name[32];
    size_t vms, vcpu_fds; /* the most descriptors seen at once; zero if they may not be listed */
    uint64_t scanned_ns, process_cpu_ns;
    struct ticked all_threads, other_threads; /* at the latest scan; the second are no vCPUs */
    size_t vcpu_count;
    struct watched_vcpu vcpus[MAX_WATCHED_VCPUS];
    size_t interval;
    struct interval intervals[WATCH_INTERVALS];

    enum {
        FROM_NOWHERE,
        FROM_DEBUGFS,
        FROM_DESCRIPTORS
    } source;        /* of KVM's counts */
    json_t *counted; /* the latest counts from each source */

    struct error no_tracing; /* its code is zero if there is tracing */
    struct tracepoints tracepoints;
    size_t detail_count;
    struct detail_event {
        enum detail_kind kind;
        struct field address;
    } details[MAX_DETAIL_EVENTS];
    uint64_t ids[RING_TRACEPOINTS]; /* exit, entry and wake-up, then those of `details` */
    struct field halt_ns;
    uint64_t slice_ns, lost_events;
    size_t kind_count;
    struct exit_kind kinds[MAX_EXIT_KINDS + MAX_REASONS + 1];
    size_t idle_count;
    uint64_t idle_ns[MAX_IDLE_TIMES];
};

/* process.c */

/* With a `pid` of zero it takes the only VM that it can see, or lists them in the error. */
int process_open(struct watch *watch, pid_t pid, struct error *error);
/* Adds the time since the last scan to the current interval. False once the process has ended. */
bool process_scan(struct watch *watch);

/* counts.c: adds KVM's counts since the last call likewise. It holds nothing open in between. */
void counts_scan(struct watch *watch);

/* slices.c */

void slices_open(struct watch *watch);
/* Traces for a while, and returns how long to leave the guest alone before the next slice. */
uint64_t slices_take(struct watch *watch, uint64_t most_ns);
void slices_forget(struct watch *watch, struct watched_vcpu *vcpu);

/* summary.c: the result file's `watch`. `transition_ns` is NAN without --prices. */
json_t *watch_summary(const struct watch *watch, struct host *host, double transition_ns);

/* advice.c: adds `advice` to that. */
void watch_advise(json_t *summary);
