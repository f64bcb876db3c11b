/* A plan is a list of measurements that take turns to run, so that the host's drift hits all alike.
 */
#pragma once

#include "bench/measure/measurement.h"

#define MAX_JOBS 100000

struct progress {
    const struct job *next; /* NULL when the plan has ended */
    uint64_t done, total;   /* runs */
};

/* Start from one that is zero but for the first two members. */
struct plan {
    struct host *host;
    /* Adds the observers that a measurement's settings ask for: timeline_attach(). */
    int (*attach)(struct measurement *measurement, struct error *error);
    struct measurement **measurements;
    size_t count;
    uint64_t seed; /* of the order within each round */
    void (*report)(void *context, const struct progress *progress); /* optional; between runs */
    void *context;
};

/* Adds a measurement of one probe, or of each selected probe. */
int plan_add_one(struct plan *plan, const struct choice *choice, const struct settings *settings,
                 struct error *error);
int plan_add(struct plan *plan, const struct selection *selection, const struct settings *settings,
             struct error *error);

/*
 * Takes runs, in rounds, until each measurement has its `runs_wanted`; raise those and call it
 * again for more. One that fails is abandoned and the rest go on, so the only errors are
 * ERROR_CANCELLED, after which the finished runs are still there, and lack of memory.
 */
int plan_run(struct plan *plan, struct error *error);

void plan_free(struct plan *plan);
