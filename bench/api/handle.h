/* What stands behind the public handle. */
#pragma once

#include "bench/measure/plan.h"
#include "bench/measure/session.h"
#include "exitlab.h"

/* An array that grows. All zeroes is an empty one. */
struct buffer {
    void *items;
    size_t count, capacity;
};

/* What the handle keeps beside each job of its plan. */
struct entry {
    struct exitlab *lab;
    struct job *job;
    struct observer observer;
    struct session *session; /* while its VM is warm */
    size_t lasting_warnings; /* how many of the job's are about that VM, not about one call */
    json_t *result;          /* built when first asked for */

    struct buffer samples;   /* of double, in ns */
    size_t finished_samples; /* those of runs that ended */
    struct buffer exits;     /* of struct exitlab_exit, not yet handed over */
    bool timing;
    bool out_of_memory; /* samples or exits were lost */
};

struct exitlab {
    struct exitlab_options options;
    pid_t owner;
    struct host host;
    uint64_t opened_at;      /* on host_counter() */
    struct error open_error; /* its code is zero if the host is open */
    struct error error;

    struct selection selection;
    struct settings settings;

    struct plan plan;
    struct entry *entries; /* one for each of the plan's jobs */
    bool warm;             /* exitlab_sample() made the plan, and it is still what is asked for */
    char *json;
};

/* Every public function starts with this: it refuses NULL, and a handle inherited by fork(). */
int handle_check(const struct exitlab *lab);

/* Turns an internal outcome, with lab->error filled, into the code that exitlab.h promises. */
int handle_outcome(struct exitlab *lab, int status);

/* In measure.c. The first closes the warm VMs; the second drops the results too. */
void handle_cool(struct exitlab *lab);
void handle_clear(struct exitlab *lab);

/* In record.c. Makes the job keep the samples and exits that the options ask for. */
int entry_watch(struct entry *entry, struct error *error);
/* Hands the exits so far to the caller. No guest may be running. */
void entry_deliver(struct entry *entry);
