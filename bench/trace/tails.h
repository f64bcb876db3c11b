/* The slowest samples, and what happened on the host while they were taken. */
#pragma once

#include "bench/trace/breakdown.h"

#define SLOWEST_KEPT 10
#define REASONS_KEPT 6

struct incident {
    uint64_t ticks, run;
    uint32_t vcpu;
    struct split split;
    uint64_t preemptions, preempted_ticks, sleeps, migrations;
    uint64_t exits; /* the hardware's where the kernel's clock sees them, else to the monitor */
    struct {
        const char *name;
        uint64_t count;
    } reasons[REASONS_KEPT];
};

/* All zeroes is an empty one. */
struct tails {
    struct incident slowest[SLOWEST_KEPT]; /* the slowest first */
    size_t count;
    uint64_t preempted, migrated; /* of all samples */
    struct histogram exits;       /* in each sample */
};

/* Takes a sample's event, and the `count` that follow it until its end. Returns 0 or -ENOMEM. */
int tails_add(struct tails *tails, const struct event *sample, size_t count,
              const struct split *split, uint64_t run, const struct coverage *coverage);
void tails_free(struct tails *tails);

/* A result's `tails`, or NULL if memory ran out. */
json_t *tails_json(const struct tails *tails, double scale, const struct coverage *coverage);
