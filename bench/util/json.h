/* Building and reading JSON documents. */
#pragma once

#include <jansson.h>
#include <math.h>

#include "bench/util/phrase.h"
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

/* Adds `value` to the list under `key`, making the list if need be. False if memory ran out. */
bool group_add(json_t *groups, const char *key, json_t *value);

/* Loops over an array or an object. They declare their variables, and NULL counts as empty. */
#define each_item(list, index, item)                                      \
    for (size_t index = 0, item##_once = 1; item##_once; item##_once = 0) \
        for (json_t * (item); ((item) = json_array_get(list, index)); (index)++)
#define each_member(object, key, value)                             \
    for (const char *(key) = ""; key; (key) = NULL)                 \
        for (json_t * (value) = json_null(); value; (value) = NULL) \
            json_object_foreach((json_t *)(object), key, value)

/* What lies at a path such as "vcpus/0/samples", or NULL. */
json_t *json_at(const json_t *value, const char *path);

/* The text or number at a path. What is missing or of another type gives "" or NAN, never 0. */
const char *json_text_at(const json_t *object, const char *path);
double figure_at(const json_t *object, const char *path);
double figure_of(const json_t *value);
bool text_is(const json_t *object, const char *path, const char *text);

/* Text as it is, a number in full, a list with commas; nothing for null. */
struct phrase phrase_value(const json_t *value);
