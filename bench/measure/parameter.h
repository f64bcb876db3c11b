/* Parameters: what --set changes. A probe's row lists those that it takes. */
#pragma once

#include "guest/choices.h"
#include "vmm/error.h"
#include "vmm/util.h"

enum parameter_kind {
    PARAMETER_COUNT,
    PARAMETER_TIME, /* nanoseconds in results, ticks in the guest */
    PARAMETER_BYTES,
    PARAMETER_CHOICE, /* its index is the value */
    PARAMETER_TEXT,   /* for the host half to interpret */
};

/* The host half reads it with job_value(), and the guest as param_NAME. */
struct parameter {
    const char *name;
    const char *meaning;
    enum parameter_kind kind;
    const char *fallback;
    uint64_t min, max;
    const char *const *choices;
    bool varies;     /* a time that may also be a range or @FILE; its value is then their mean */
    bool fixed;      /* part of what the probe's name means, so --set cannot change it */
    bool of_a_study; /* every probe takes it, and only that study's help shows it */
    const struct parameter
        *variant_of; /* the same but for its default; asking for that finds this */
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

/* The number that a parameter's text stands for; zero for PARAMETER_TEXT. */
int parameter_parse(const struct parameter *parameter, const char *text, uint64_t *value,
                    struct error *error);

/* Every probe has these. */
extern const struct parameter parameter_sender, parameter_vcpu_state;

/* These decide which vCPUs take part. */
extern const struct parameter parameter_senders, parameter_all_send;
extern const struct parameter parameter_target, parameter_targets, parameter_all_targets;

extern const struct parameter parameter_idle, parameter_split, parameter_delay;
