/*
 * A probe is one guest function, PAYLOAD(family_name), and one of these rows. The rows of a family
 * are `const struct probe FAMILY_probes[]` in bench/probes/FAMILY.c, ended by an empty one.
 */
#pragma once

#include <jansson.h>
#include <math.h>

#include "vmm/vm.h"

struct job;
struct session;

enum parameter_kind {
    PARAMETER_COUNT,
    PARAMETER_TIME, /* nanoseconds in results, ticks in the guest */
    PARAMETER_BYTES,
    PARAMETER_CHOICE, /* its index is the value */
    PARAMETER_TEXT,   /* for the host half to interpret */
};

/* Something that --set can change. The guest reads it as param_NAME. */
struct parameter {
    const char *name;
    const char *meaning;
    enum parameter_kind kind;
    const char *fallback;
    uint64_t min, max;
    const char *const *choices;
    bool fixed; /* part of what the probe's name means, so --set passes it by */
};

#define CHOICES(...)                                           \
    .kind = PARAMETER_CHOICE, .choices = (const char *const[]) \
    {                                                          \
        __VA_ARGS__, NULL                                      \
    }

/* The words of a list such as those in guest/choices.h, whose enumerators are then the values. */
#define CHOICES_OF(list)                                       \
    .kind = PARAMETER_CHOICE, .choices = (const char *const[]) \
    {                                                          \
        list(ABI_NAME) NULL                                    \
    }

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
    /* "kvm.COUNTER", "guest.TALLY", "monitor.EXIT_TYPE", or "exits" for all but our own. */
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
#define MAX_EVIDENCE 8
#define MAX_NEEDS 3

struct probe {
    const char *name;
    const char *meaning;
    const char *series[ABI_SERIES]; /* names for the ticks of a sample, if it has several */
    /* Those in probes.h named senders, target and targets decide which vCPUs take part. */
    const struct parameter *parameters[MAX_PARAMETERS];
    const struct need *needs[MAX_NEEDS];
    struct evidence evidence[MAX_EVIDENCE];

    bool in_default_set;
    bool only_when_named; /* it disturbs the whole host, so no family or glob selects it */
    bool repeatable;      /* TIME() may repeat it, where the counter is too coarse for one */
    bool target_records;  /* the samples are the target's, not the senders' */
    bool splits_wake_ups; /* each sample is sorted by how the host woke the halted vCPU */
    unsigned two_clocks;  /* bit i: series i starts on one vCPU's counter and ends on another's */
    unsigned user_roles;  /* who can run in user mode */
    unsigned loop_roles;  /* who should, where kernel-mode code is interpreted */
    enum irqchip irqchip;
    unsigned arch_features;

    /* All optional. Once for a job: sizes memory in job->vm, or refuses the parameters. */
    int (*configure)(struct job *job, struct error *error);
    /* For each VM: before the guest starts, and before the VM goes (also if `prepare` failed). */
    int (*prepare)(struct session *session, struct error *error);
    void (*release)(struct session *session);
    /* After each batch, on the vCPU's thread. */
    int (*after_batch)(struct session *session, struct vcpu *vcpu, struct error *error);
    /* After each run, with the VM stopped. */
    int (*after_run)(struct session *session, struct error *error);
    /* Adds to a finished result. False if memory ran out. */
    bool (*conclude)(const struct job *job, json_t *result);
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

/* A probe's parameters, with those that every probe has. NULL past the last. */
const struct parameter *probe_parameter(const struct probe *probe, size_t index);

/* The number that a parameter's text stands for; zero for PARAMETER_TEXT. */
int parameter_parse(const struct parameter *parameter, const char *text, uint64_t *value,
                    struct error *error);
