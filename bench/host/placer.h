/*
 * Hands out host CPUs to busy threads: a core each while cores last, then SMT siblings. Threads
 * that work together get one kind of core and the smallest part of the host that holds them.
 */
#pragma once

#include "bench/host/topology.h"

struct placer {
    struct host_topology *host;
    const struct cpu_list *offered; /* never empty; the owner may change it between calls */
    int previous;                   /* the first CPU of the latest set, or HOST_UNKNOWN */
    uint16_t load[HOST_MAX_CPUS], core_load[HOST_MAX_CPUS]; /* threads on a CPU, and on its core */
};

/* Readies one that is all zeroes. It offers host->allowed. */
void placer_start(struct placer *placer, struct host_topology *host);

/* The same in memory of its own; NULL if that ran out. */
struct placer *placer_new(struct host_topology *host);
void placer_free(struct placer *placer);

/* Takes CPUs for `count` threads that work together, the best first. */
void placer_take(struct placer *placer, uint32_t count, int *cpus);

/* The first CPU that placer_take() would give. */
int placer_peek(const struct placer *placer, uint32_t count);

/* Takes a CPU for a thread that works with the one on `cpu`, and that CPU only as a last resort. */
int placer_take_near(struct placer *placer, int cpu);

/* Counts a thread that was placed otherwise. */
void placer_occupy(struct placer *placer, int cpu);
