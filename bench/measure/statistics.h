/* What was counted during timed samples: in one VM's run, or merged over VMs and runs. */
#pragma once

#include "bench/measure/metrics.h"
#include "bench/measure/probe.h"
#include "bench/stats/histogram.h"
#include "vmm/vm.h"

#define MAX_KVM_COUNTERS 128
#define ROLES (ROLE_TARGET + 1)

/* How the host ended a halt. These follow a probe's own series. */
enum wake_up {
    WAKE_POLLED = MAX_SERIES,
    WAKE_SLEPT,
    WAKE_NOT_WAITING,
    SERIES_COUNT
};

struct kvm_counter {
    char name[sizeof(((struct counter *)0)->name)];
    uint64_t by_role[ROLES]; /* the VM's own counts are under ROLE_IDLE */
};

struct vcpu_statistics {
    uint64_t samples, cpu_ns;
    struct exit_totals setup[EXIT_TYPES], timed[EXIT_TYPES]; /* returns from KVM_RUN */
};

struct statistics {
    struct histogram series[SERIES_COUNT]; /* in ticks, for `repeat` operations */
    uint64_t counter_hz, repeat;
    uint64_t operations;
    uint64_t timed_ns, paused_ns;
    bool clocks_differ;
    uint64_t guest[GUEST_COUNTERS];
    struct metrics metrics;
    size_t kvm_count;
    struct kvm_counter kvm[MAX_KVM_COUNTERS];
    uint32_t vcpu_count;
    struct vcpu_statistics vcpus[]; /* in the order of job->roles */
};

extern const char *const guest_counter_names[GUEST_COUNTERS];

/* NULL if memory ran out. */
struct statistics *statistics_new(uint32_t vcpus);
void statistics_free(struct statistics *statistics);  /* accepts NULL */
void statistics_clear(struct statistics *statistics); /* KVM's counters stay listed, at zero */

/* Adds the change in KVM's counters since their mark. */
int statistics_add_kvm(struct statistics *statistics, const struct counters *counters,
                       enum abi_role role, struct error *error);
void exit_totals_add(struct exit_totals into[EXIT_TYPES],
                     const struct exit_totals from[EXIT_TYPES]);

int statistics_merge(struct statistics *into, const struct statistics *from, struct error *error);

/*
 * Copies statistics to one block of zeroed memory, with all that they point to, so that another
 * process can read them there. Only the pages that it needs are touched.
 */
size_t statistics_block_bytes(uint32_t vcpus);
void statistics_copy_to_block(void *block, const struct statistics *from);

/* How often a source (as in struct evidence) fired, and that for each operation. NAN if unknown. */
double statistics_count(const struct statistics *statistics, const char *source);
double statistics_rate(const struct statistics *statistics, const char *source);

/* One of KVM's counters, over the roles whose bits are set. NAN if unknown. */
double statistics_kvm_count(const struct statistics *statistics, const char *name, unsigned roles);

/* What one tick of a sample stands for, in ns for each operation. */
double statistics_ns_per_tick(const struct statistics *statistics);

/* In ns for each operation. */
double statistics_percentile(const struct statistics *statistics, size_t series, double percent);
