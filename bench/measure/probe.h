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
    CLAIM_WARNS, /* if contradicted, the figure is true but of another path: the result says so */
    CLAIM_FAILS, /* if contradicted, the figure means nothing: the result fails */
};

/* A claim about how often something happens in one operation. */
struct evidence {
    /*
     * "kvm.COUNTER", "guest.COUNTER" or "monitor.EXIT_TYPE"; "exits" for all but our own, and
     * "sync_exits" for those less the host's interrupts; "waits" for halts that polled or slept.
     */
    const char *source;
    double min, max;
    enum strength strength;
    const char *otherwise; /* what a contradiction means */
    bool per_target;
    unsigned choices; /* bit i: it applies where `parameter`, if there is one, has choice i */
    const struct parameter *parameter;
    bool (*applies)(const struct job *job); /* NULL for always */
    const char *when;                       /* those two conditions in words, or NULL */

    double max_per_idle_ms; /* added to `max` for each ms of the `idle` parameter */
    double max_if_removed;  /* if the processor may do without the timed exit: what is then left */
    /* Returns why this host's counts cannot settle the claim, or NULL. */
    const char *(*unprovable)(const struct job *job);
};

#define CLAIMS(...) ((const struct evidence[]){__VA_ARGS__, {0}})

/* The parts that an operation's path can have. `explain` draws a diagram for each. */
enum path_part {
    PATH_MONITOR = 1 << 0, /* an exit that returns from KVM_RUN */
    PATH_KERNEL = 1 << 1,  /* an exit that KVM answers */
    PATH_SWITCH = 1 << 2,  /* a change of address space */
    PATH_FLUSH = 1 << 3,
    PATH_HALT = 1 << 4,
    PATH_MAY_HALT = 1 << 5, /* a halt, with some settings */
    PATH_IPI = 1 << 6,
    PATH_DEFERRED_FLUSH = 1 << 7,
    PATH_SELF_IPI = 1 << 8,
    PATH_TIMER = 1 << 9,
    PATH_DEVICE = 1 << 10,
    PATH_SHARED_MEMORY = 1 << 11,
    PATH_GUEST = 1 << 12, /* no exit */
    PATH_FAST = 1 << 13,  /* an exit that KVM answers without leaving its inner loop */
    PATH_NMI = 1 << 14,
    PATH_LPI = 1 << 15,
    PATH_HOST_FLUSH = 1 << 16,
    PATH_DIRTY = 1 << 17,
    PATH_CREATE = 1 << 18,
    /* These have no diagram. They say how an IPI is addressed, which decides KVM's path. */
    PATH_UNICAST = 1 << 19, /* a plain write that names one vCPU */
    PATH_LOGICAL = 1 << 20, /* a write that names a cluster */
};

/* Who times an operation, and how. */
enum operation_kind {
    OPERATION_SINGLE,     /* each sender times its own, one at a time */
    OPERATION_REPEATABLE, /* TIME() may repeat it, where the counter is too coarse for one */
    OPERATION_TIMER,      /* a sender halts, and times the arrival of its own timer */
    OPERATION_AT_TARGET,  /* the samples are the target's, not the senders' */
    OPERATION_TASK,       /* a Linux task times it, on whichever vCPU the scheduler picks */
};

#define SENDERS (1U << ROLE_SENDER)
#define TARGETS (1U << ROLE_TARGET)

#define MAX_PARAMETERS 10
#define MAX_SERIES 7
#define MAX_NEEDS 3

struct probe {
    const char *name;
    const char *meaning;
    unsigned path;       /* enum path_part */
    const char *handler; /* the functions of Linux that answer its exit, if known */
    /* Names for the ticks of a sample, if it has several. on_call() adds those past ABI_SERIES. */
    const char *series[MAX_SERIES];
    /* Those in parameter.h named senders, target and targets decide which vCPUs take part. */
    const struct parameter *parameters[MAX_PARAMETERS];
    const struct need *needs[MAX_NEEDS];
    const struct evidence *evidence; /* CLAIMS(), or a shared list that ends with an empty one */
    const struct metric *metrics;    /* those that are worked out at the end, if it has any */

    bool in_default_set;
    bool reads_caches;    /* a payload that may act on the caches that it is shown */
    bool only_when_named; /* it disturbs the whole host, so no family or glob selects it */
    enum operation_kind kind;
    unsigned two_clocks; /* bit i: series i starts on one vCPU's counter and ends on another's */
    unsigned user_roles; /* the roles that can run in user mode */
    /* The roles that run there by default on a back end that interprets kernel mode. */
    unsigned user_roles_if_interpreted;
    enum irqchip irqchip;
    unsigned arch_features;

    /* All optional. What runs the workload, if that is not a bare payload. */
    const struct guest_kind *(*guest)(const struct job *job);
    /* How many busy host threads work for each VM. They get job->helper_cpus. */
    uint32_t (*helpers)(const struct job *job);
    /* Once for a job: sizes memory in job->vm, or refuses the parameters. */
    int (*configure)(struct job *job, struct error *error);
    /* For each VM: before the guest starts, and before the VM goes (also if `prepare` failed). */
    int (*prepare)(struct run *run, struct error *error);
    void (*release)(struct run *run);
    /* Answers CALL_PROBE, on the vCPU's thread. It may write to the sample that is being taken. */
    int (*on_call)(struct run *run, struct vcpu *vcpu, struct error *error);
    /* After each batch, on the vCPU's thread. */
    int (*after_batch)(struct run *run, struct vcpu *vcpu, struct error *error);
    /* Just before and just after the timed phase. */
    void (*on_timing)(struct run *run, bool begins);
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
