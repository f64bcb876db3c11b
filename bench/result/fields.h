/* What several formats read from a result, and how they spell it. */
#pragma once

#include <math.h>

#include "bench/stats/series.h"
#include "bench/util/json.h"

/* A short string that can be returned and passed on by value. What does not fit is cut off. */
struct phrase {
    char text[512];
};

__attribute__((format(printf, 1, 2))) struct phrase phrase_of(const char *format, ...);

/* Text as it is, a number in full, a list with commas; nothing for null. */
struct phrase phrase_value(const json_t *value);

/* A time to the precision that tables use; "-" for NAN. */
struct phrase phrase_figure(double value);

/* A member that is a number, or NAN: an absent figure must never read as zero. */
double figure_at(const json_t *object, const char *key);

/* The text at an index of a list, or "". */
const char *text_in(const json_t *list, size_t index);

/* The host in one line. */
struct phrase host_title(const json_t *host);

bool result_ok(const json_t *result);

/* The name that the user gave: an alias, or else the probe's. */
const char *result_name(const json_t *result);

/* That name, and the label if there is one. */
struct phrase result_title(const json_t *result);

/* The evidence in a word: "ok", "unproven", "NO" or "none". */
const char *result_proof(const json_t *result);

/* Zero unless the result is ok. */
size_t result_run_count(const json_t *result);
int result_series(const json_t *result, struct series *series, struct error *error);

/* A list with a list for each name, in order of first appearance. NULL if memory ran out. */
json_t *results_by_name(const json_t *document);

/* Adds `value` to the list under `key`, making the list if need be. False if memory ran out. */
bool group_add(json_t *groups, const char *key, json_t *value);

/* The bytes of the control character that `text` starts with, or 0 if it starts with none. */
size_t control_length(const char *text);

/* The characters in UTF-8 text, for lining up columns: a label may be "halt-poll=200µs". */
size_t text_width(const char *text);

/* Overwrites control characters. */
void make_printable(char *text);
