/* The host's fitness for measuring, as `exitlab doctor` shows it. Nothing here changes the host. */
#pragma once

#include "bench/host/fingerprint.h"

enum severity {
    SEVERITY_OK,
    SEVERITY_NOTE,    /* something cannot be measured here, or is worth knowing */
    SEVERITY_WARNING, /* figures will be distorted or noisy */
    SEVERITY_FAILURE, /* nothing can be measured */
};

struct check_outcome {
    const char *check;
    enum severity level;
    char detail[sizeof(((struct error *)0)->message)];
    const char *remedy; /* NULL when all is well */
};

#define MAX_CHECKS 64

struct checkup {
    size_t count;
    struct check_outcome list[MAX_CHECKS];
};

/* Adds an outcome that is OK if `good`, and otherwise has the level and the remedy. */
__attribute__((format(printf, 6, 7))) void checkup_add(struct checkup *checkup, const char *check,
                                                       bool good, enum severity level,
                                                       const char *remedy, const char *format, ...);

/* The KVM device, its capabilities and its limits. An unusable one is an outcome and an error. */
int check_kvm(struct checkup *checkup, const char *device, struct error *error);

/* What follows from a fingerprint alone. */
void check_settings(struct checkup *checkup, const json_t *fingerprint);

/* What this process has and may use, now. */
void check_resources(struct checkup *checkup);
