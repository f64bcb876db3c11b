/*
 * A study is rows, columns and a conclusion. A row is one job, and may name another as its
 * baseline. The engine runs the rows in turns and judges all those pairs as one family; then
 * conclude() lays out tables and sentences with the functions of tables.h.
 */
#pragma once

#include "bench/compare/compare.h"
#include "bench/measure/plan.h"
#include "bench/probes/catalogue.h"

#define MAX_STUDY_PROBES 12
#define MAX_STUDY_ROWS 128

/* In a row's `tables`, once it has figures. The lower bits are the study's own. */
#define ROW_MEASURED (1U << 31)

struct study_row {
    /* What the study says of it. */
    struct phrase label;
    const char *probe;      /* NULL for a row that only holds a place in the tables */
    struct phrase settings; /* "key=value key=value", on top of the study's */
    const char *append;     /* for a Linux guest's command line, after --append; optional */
    bool one_vm;            /* whatever --vms and --overcommit say */
    const struct study_row *baseline, *rival; /* what it is judged against; both are optional */
    unsigned tables;                          /* a bit for each table that shows it */
    const void *about;                        /* for the study's own use */

    /* What the engine adds. */
    const struct study *study;
    struct measurement *measurement;
    json_t *entry;        /* in the document's `results` */
    const json_t *result; /* the same if it has figures, or else NULL */
    struct result_pair *against_baseline, *against_rival;
    /* Why its figures say nothing about its label, or NULL. row_needs() may find more reasons. */
    const char *doubt;
};

struct study {
    const struct study_spec *spec;
    bool quick;
    struct compare_options judging; /* its metric, if any, goes before the spec's */
    struct selection *selection;    /* what the user named, for a spec with no probes of its own */
    struct settings settings;       /* the study's defaults, then the user's */
    struct settings scratch;        /* a row's, while it is added */
    struct plan *plan;
    size_t row_count;
    struct study_row rows[MAX_STUDY_ROWS];

    /* While concluding. */
    struct result_pair pairs[2 * MAX_STUDY_ROWS];
    const json_t *host; /* the document's facts */
    json_t *report;     /* the document's `study` */
    json_t *table;      /* its latest table */
};

struct study_spec {
    const char *name;
    const char *title;
    const char *defaults, *quick; /* settings, as "key=value key=value"; `quick` comes second */
    /* --set reaches the study's own parameters, and those of its probes. */
    const struct parameter *parameters[MAX_PARAMETERS];
    const char *probes[MAX_STUDY_PROBES];
    /* Settings from which plan() works out the rows' own, so that those override nothing. */
    const char *interprets[4];
    enum compare_metric metric;
    /* What --kernel runs in its place, and what stands in for Linux here. Both or neither. */
    const struct study_spec *on_linux;
    const char *model;

    /* Calls study_add() for each row, or refuses the settings. */
    int (*plan)(struct study *study, struct error *error);
    /* Any row may lack figures: skipped, failed, or interrupted. */
    void (*conclude)(struct study *study);
};

/* Just past the last row, which is where the next one will lie. */
static inline struct study_row *study_end(struct study *study)
{
    return study->rows + study->row_count;
}

bool study_boots_linux(const struct study *study);

/* The study's defaults, for the user's settings to go on top of. */
int study_defaults(const struct study_spec *spec, bool quick, struct settings *settings,
                   struct error *error);

/* What --set can change: the study's own parameters, then its probes'. NULL past the last. */
const struct parameter *study_parameter(const struct study_spec *spec, size_t index);

/* Refuses a setting that the study does not have, or a value that it cannot take. */
int study_check(const struct study *study, struct error *error);

/* The value of one of the study's own parameters. */
uint64_t study_value(const struct study *study, const struct parameter *parameter);

/* False if the user chose another value for a parameter that the study would vary. */
bool study_allows(const struct study *study, const char *key, const char *value);

/* NULL if no row has this label. */
struct study_row *study_row(struct study *study, const char *label);

/* Adds the row and its job. If it overrides a setting of the user's, its result warns. */
int study_add(struct study *study, struct study_row row, struct error *error);
