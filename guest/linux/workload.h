/* What a workload is, and what all of them use. */
#pragma once

#include <sys/types.h>
#include <time.h>

#include "guest/arch.h"
#include "guest/linux/doorbell.h"

#define NS_PER_S 1000000000ULL

struct workload {
    const char *name;
    /* The calling thread is on the first CPU. It is the one that will sample. */
    void (*prepare)(void);
    /* Does one operation, or `repeat` of them if its probe is repeatable, and times that. */
    void (*sample)(struct abi_sample *sample, uint64_t repeat);
};

extern const struct workload pipe_workload, futex_workload, sleep_workload, yield_workload,
    membarrier_workload, shootdown_workload, lock_workload, chase_workload, exec_workload;

extern struct linux_setup setup;

/* Only the sampling thread counts. */
extern uint64_t counters[GUEST_COUNTERS];

/* A process that belongs to the workload and is never waited for, or zero. */
extern pid_t partner_process;

/* Times `operation`, done `repeat` times. */
#define TIME(sample, repeat, operation)                                \
    do {                                                               \
        uint64_t start = timed_begin();                                \
        for (uint64_t left = (repeat); left > 0; left--)               \
            (operation);                                               \
        *(sample) = (struct abi_sample){start, {timed_end() - start}}; \
    } while (0)

/* Confines the calling thread to `count` of setup.cpus, from index `first` on. */
void run_on(uint32_t first, uint32_t count);

/*
 * Starts a thread on setup.cpus[cpu] that calls `step` for ever, and returns once the thread runs.
 * `step` is given 1 in the first such thread, 2 in the second, and so on.
 */
void start_helper(uint32_t cpu, void (*step)(uint64_t number));

long futex(uint32_t *word, int operation, uint32_t value, uint32_t *other, uint32_t other_value);

uint64_t clock_ns(clockid_t clock);
uint64_t ns_to_ticks(uint64_t ns);

/* Private, zeroed and not yet touched. */
void *map_memory(uint64_t bytes);
