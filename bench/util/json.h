/* Building and reading the result model, which is the result file's JSON tree. */
#pragma once

#include <jansson.h>

#include "vmm/util.h"

#define RESULT_FORMAT "exitlab/1"

/* A measured number, rounded to three decimals. Not-a-number and infinity become null. */
json_t *json_figure(double value);

json_t *json_count(uint64_t value);

/* Any bytes as a string: if they are not UTF-8, those outside ASCII become '?'. */
json_t *json_text(const char *text);

/* These take over `value`, which may be NULL after a failed allocation. False on failure. */
bool json_put(json_t *object, const char *key, json_t *value);
bool json_push(json_t *array, json_t *value);

/* Returns `value` if `complete`; otherwise releases it and returns NULL. */
json_t *json_finish(json_t *value, bool complete);

/* What lies at a path such as "vcpus/0/samples", or NULL. */
const json_t *json_at(const json_t *value, const char *path);

/* A member of an object, or "" and 0 if it is missing or of another type. */
const char *json_text_at(const json_t *object, const char *key);
double json_number_at(const json_t *object, const char *key);
