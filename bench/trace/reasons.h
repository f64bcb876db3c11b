/* The hardware's exits by reason: how many, and how long from each to the next entry. */
#pragma once

#include "bench/trace/events.h"

struct reason {
    struct reason *next;
    char name[REASON_BYTES];
    uint64_t count;
    struct histogram latency;
};

struct open_exit {
    struct reason *reason; /* NULL while the vCPU is in the guest */
    uint64_t at;
};

/* All zeroes is an empty one. */
struct reasons {
    struct reason *first;
    uint64_t samples;
    uint64_t doorbells;     /* exits of our own, which no reason counts */
    struct open_exit *open; /* by vCPU */
    uint64_t run;           /* that `open` belongs to */
};

/* Returns 0 or -ENOMEM. */
int reasons_add(struct reasons *reasons, const struct event_batch *batch, uint64_t run);
void reasons_free(struct reasons *reasons);

/* A result's `exit_reasons`, the most frequent first; NULL if memory ran out. */
json_t *reasons_json(const struct reasons *reasons, const struct statistics *statistics);
