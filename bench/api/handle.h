/* What stands behind the public handle. */
#pragma once

#include "bench/api/record.h"
#include "bench/measure/plan.h"
#include "bench/measure/result.h"

/* What the handle keeps beside each measurement of its plan. */
struct entry {
    struct record record;
    struct result result; /* concluded when first asked for; until then its job is NULL */
    struct json_t *json;  /* likewise built, or NULL */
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
    struct entry *entries; /* one for each of the plan's measurements */
    bool warm;             /* exitlab_sample() made the plan, and it is still what is asked for */
    char *json;
    struct json_t *host_json; /* built when first asked for, or NULL */
};

/* Every public function starts with this: it refuses NULL, and a handle inherited by fork(). */
int handle_check(const struct exitlab *lab);

/* Turns an internal outcome, with lab->error filled, into the code that exitlab.h promises. */
int handle_outcome(struct exitlab *lab, int status);

/* Drops the figures that were read, and with `plan_too` the plan and its warm VMs. */
void handle_forget(struct exitlab *lab, bool plan_too);
