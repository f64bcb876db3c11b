/*
 * A probe is one guest function, PAYLOAD(family_name), and one of these rows. The rows of a family
 * are `const struct probe FAMILY_probes[]` in bench/probes/FAMILY.c, ended by an empty one.
 */
#pragma once

#include "bench/measure/metrics.h"
#include "bench/measure/parameter.h"
#include "vmm/vm.h"

struct guest_kind;
struct job;
struct run;

/* Without it the probe is skipped, and the reason is "needs WHAT". */
struct need {
    const char *what;
    bool (*met)(const struct job *job);
};

enum strength {
    EXPECTED, /* if contradicted, the figure is true but of another path: the result says so */
    REQUIRED, /* if contradicted, the figure means nothing: the result fails */
};

/* A claim about how often something happens in one operation. */
struct evidence {
    /* "kvm.COUNTER", "guest.COUNTER", "monitor.EXIT_TYPE", or "exits" for all but our own. */
    const char *source;
    double min, max;
    enum strength strength;
    const char *otherwise; /* what a contradiction means */
    bool per_target;
    bool (*applies)(const struct job *job); /* NULL for always */
};

#define SENDERS (1U << ROLE_SENDER)
#define TARGETS (1U << ROLE_TARGET)

#define MAX_PARAMETERS 10
#define MAX_EVIDENCE 10
#define MAX_NEEDS 3

struct probe {
    const char *name;
    const char *meaning;
    const char *series[ABI_SERIES]; /* names for the ticks of a sample, if it has several */
    /* Those in parameter.h named senders, target and targets decide which vCPUs take part. */
    const struct parameter *parameters[MAX_PARAMETERS];
    const struct need *needs[MAX_NEEDS];
    struct evidence evidence[MAX_EVIDENCE];
    const struct metric *metrics; /* those that are worked out at the end, if it has any */

    bool in_default_set;
    bool only_when_named;   /* it disturbs the whole host, so no family or glob selects it */
    bool repeatable;        /* TIME() may repeat it, where the counter is too coarse for one */
    bool target_records;    /* the samples are the target's, not the senders' */
    bool splits_wake_ups;   /* each sample is sorted by how the host woke the halted vCPU */
    bool sends_in_own_mode; /* its sender sends IPIs from user mode, if it runs there */
    unsigned two_clocks;    /* bit i: series i starts on one vCPU's counter and ends on another's */
    unsigned user_roles;    /* who can run in user mode */
    unsigned loop_roles;    /* who should, where kernel-mode code is interpreted */
    enum irqchip irqchip;
    unsigned arch_features;

    /* All optional. What runs the workload, if that is not a bare payload. */
    const struct guest_kind *(*guest)(const struct job *job);
    /* Once for a job: sizes memory in job->vm, or refuses the parameters. */
    int (*configure)(struct job *job, struct error *error);
    /* For each VM: before the guest starts, and before the VM goes (also if `prepare` failed). */
    int (*prepare)(struct run *run, struct error *error);
    void (*release)(struct run *run);
    /* After each batch, on the vCPU's thread. */
    int (*after_batch)(struct run *run, struct vcpu *vcpu, struct error *error);
    /* After each run, with the VM stopped: checks the guest's memory, or records metrics. */
    int (*after_run)(struct run *run, struct error *error);
    /* Adds warnings to a result that has figures. */
    void (*conclude)(struct result *result);
};

/* Another name for a probe, with parameters: "key=value key=value". */
struct alias {
    const char *name;
    const char *probe;
    const char *presets;
};

/* A probe as the user named it. */
struct choice {
    const struct probe *probe;
    const struct alias *alias; /* if it was named by one */
};

#define MAX_PROBES 256

struct selection {
    size_t count;
    struct choice choices[MAX_PROBES];
};
