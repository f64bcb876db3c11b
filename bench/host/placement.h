/* The policies of --pin: which host CPU each vCPU thread runs on. */
#pragma once

#include "bench/host/topology.h"

#define NOT_PINNED (-1)

enum policy {
    POLICY_SPREAD, /* busy vCPUs go where a placer puts them, and idle ones keep off their CPUs */
    POLICY_MIRROR, /* the host CPUs relate to each other as the vCPUs do */
    POLICY_NONE,   /* the scheduler decides */
    POLICY_LIST,   /* vCPU i takes entry i, wrapping around */
};

struct placement_request {
    struct host_topology *host;
    const char *policy;
    const struct topology *topology;
    const struct cpu_set *busy; /* the vCPUs that take part in the measurement */
    uint32_t helpers;           /* other busy threads, for which `spread` leaves cores nearby */
};

enum policy placement_policy(const char *text);

/* Checks a policy's spelling alone. */
int placement_check(const char *policy, struct error *error);

/* Reads a POLICY_LIST. A CPU that no thread of ours can run on is ERROR_INPUT. */
int placement_list(struct host_topology *host, const char *policy, struct cpu_list *list,
                   struct error *error);

/* Fills host_cpus[vCPU]. A topology that the host cannot mirror is ERROR_UNSUPPORTED. */
int placement_choose(const struct placement_request *request, int *host_cpus, struct error *error);

/*
 * Fills a list with allowed CPUs, in ascending order, whose pairs show every way in which two can
 * be related: by the groups that they share and by their kinds of core. CPUs are added or left out
 * to give from `fewest` to `most`, as far as the host has them.
 */
int placement_cover(struct host_topology *host, uint32_t fewest, uint32_t most,
                    struct cpu_list *chosen, struct error *error);
