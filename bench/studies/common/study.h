/*
 * A study is a list of labelled jobs, and what their results say about one question.
 * bench/studies/NAME.c defines `const struct study NAME_study`; the Makefile lists the files.
 */
#pragma once

#include "bench/measure/plan.h"
#include "bench/probes/catalogue.h"
#include "bench/studies/common/write_up.h"

#define MAX_STUDY_PROBES 12

/* One carrying-out of a study. Start from one that is zero but for the first three and plan.host.
 */
struct inquiry {
    const struct study *study;
    struct settings settings; /* the study's defaults, then the user's */
    bool quick;
    struct plan plan;
    json_t *labels; /* one for each of the plan's jobs */
};

struct study {
    const char *name;
    const char *title;
    const char *defaults, *quick; /* settings, as "key=value key=value"; `quick` comes second */
    /* --set reaches the study's own parameters, and those of its probes. */
    const struct parameter *parameters[MAX_PARAMETERS];
    const char *probes[MAX_STUDY_PROBES];

    /* Calls inquiry_add() for each job, or refuses the settings. */
    int (*plan)(struct inquiry *inquiry, struct error *error);
    /* Optional, after the plan has run: appends labelled results that no job can give. */
    int (*measure)(struct inquiry *inquiry, json_t *results, struct error *error);
    /* Any result may be missing: skipped, failed, or interrupted. */
    void (*write_up)(const struct inquiry *inquiry, struct write_up *write_up);
};

/* The study's defaults, for the user's settings to go on top of. */
int study_settings(const struct study *study, bool quick, struct settings *settings,
                   struct error *error);

/* What --set can change: the study's own parameters, then its probes'. NULL past the last. */
const struct parameter *study_parameter(const struct study *study, size_t index);

/* Refuses a parameter that the study does not have, or a value that it cannot take. */
int study_check(const struct study *study, const struct settings *settings, struct error *error);

/* The value of one of the study's own parameters. */
uint64_t inquiry_value(const struct inquiry *inquiry, const struct parameter *parameter);

/* Adds a job for one probe or alias, with "key=value key=value" on top of the settings. */
__attribute__((format(printf, 5, 6))) int inquiry_add(struct inquiry *inquiry, const char *label,
                                                      const char *probe, struct error *error,
                                                      const char *format, ...);

/* After the plan has run, to its end or not: the result file, with labels and the write-up. */
int inquiry_results(struct inquiry *inquiry, char *const *command, json_t **document,
                    struct error *error);

void inquiry_free(struct inquiry *inquiry);
