/* A plan is a list of jobs that take turns to run, so that the host's drift hits all alike. */
#pragma once

#include "bench/measure/job.h"
#include "bench/probes/catalogue.h"

#define MAX_JOBS 100000

struct progress {
    const struct job *next; /* NULL when the plan has ended */
    uint64_t done, total;   /* runs */
};

struct plan {
    struct host *host;
    struct job **jobs;
    size_t count;
    uint64_t seed; /* of the order within each round */
    void (*report)(void *context, const struct progress *progress); /* optional; between runs */
    void *context;
};

/* Adds a job for each selected probe. Start from a plan that is zero but for `host`. */
int plan_add(struct plan *plan, const struct selection *selection, const struct settings *settings,
             struct error *error);

/* The same for one name, alias, family or glob. */
int plan_add_named(struct plan *plan, const char *pattern, const struct settings *settings,
                   struct error *error);

/*
 * Takes every run. A job that fails is abandoned and the rest go on, so the only errors are
 * ERROR_CANCELLED, after which the finished runs are still there, and lack of memory.
 */
int plan_run(struct plan *plan, struct error *error);

/* The result file, with one result for each job, in the order they were added. */
int plan_results(const struct plan *plan, char *const *command, json_t **document,
                 struct error *error);

void plan_free(struct plan *plan);
