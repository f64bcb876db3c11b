/* The hardware's exits by reason: how many, and how long from each to the next entry. */
#pragma once

#include "bench/trace/events.h"

struct reason {
    const char *name;
    uint64_t count;
    struct histogram latency;
};

/* All zeroes is an empty one. */
struct reasons {
    struct reason all[MAX_REASONS + 1];
    size_t count;
    uint64_t samples;
    uint64_t doorbells; /* exits of our own, which no reason counts */
    uint64_t run;       /* the one that `open` belongs to */
    struct open_exit {
        struct reason *reason; /* NULL while the vCPU is in the guest */
        uint64_t at;
    } open[TOPOLOGY_MAX_VCPUS];
};

/* Returns 0 or -ENOMEM. */
int reasons_add(struct reasons *reasons, const struct event_batch *batch);
void reasons_free(struct reasons *reasons);

/* A result's `exit_reasons`, the most frequent first; NULL if memory ran out. */
json_t *reasons_json(const struct reasons *reasons, const struct statistics *statistics);
