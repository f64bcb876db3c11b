/* What a study says about its results: the result file's `study` object. See docs/studies.md. */
#pragma once

#include <math.h>

#include "bench/util/json.h"

/* Writing never fails on the spot: lack of memory clears `complete`, which is checked once. */
struct write_up {
    json_t *study;
    const json_t *results;
    json_t *rows, *row; /* the latest table's, and its latest */
    bool complete;
};

#define TEXTS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* The result with this label if it has figures, or else NULL. */
const json_t *result_labelled(const struct write_up *write_up, const char *label);

/* A number by path, such as "p50" or "metrics/ops_per_second". NAN if missing, or for NULL. */
double result_figure(const json_t *result, const char *path);

/* The count at `path`, for each operation. */
double result_rate(const json_t *result, const char *path);

/* The median of the runs' medians, which is what verdicts are about. NAN for NULL. */
double result_median(const json_t *result);

/* A table, then each of its rows with its first cell, then that row's other cells. */
void add_table(struct write_up *write_up, const char *title, const char *const *columns);
void add_row(struct write_up *write_up, const char *heading);
void add_text(struct write_up *write_up, const char *text); /* NULL for an empty cell */
void add_number(struct write_up *write_up, double value);   /* NAN for an empty cell */
void add_figures(struct write_up *write_up, const json_t *result, const char *const *paths);

/* One sentence or short paragraph each. */
__attribute__((format(printf, 2, 3))) void add_conclusion(struct write_up *write_up,
                                                          const char *format, ...);
__attribute__((format(printf, 2, 3))) void add_difference(struct write_up *write_up,
                                                          const char *format, ...);

enum effect {
    EFFECT_UNMEASURED, /* one side has no figures */
    EFFECT_UNDECIDED,
    EFFECT_NONE,
    EFFECT_FASTER,
    EFFECT_SLOWER,
};

/* How the time of `after` differs from that of `before`. */
struct contrast {
    enum effect effect;
    double percent;
    char brief[48]; /* for a cell: "+12% slower" */
    char text[160]; /* for a sentence: "slower (time +12%, 95% interval +9% to +15%)" */
};

/* `comparisons` is how many the study makes in all: they share the risk of a false alarm. */
struct contrast contrast_results(struct write_up *write_up, const json_t *before,
                                 const json_t *after, size_t comparisons);
