/*
 * One owner for a job's temporaries, and one flag for all its allocations. After a failure the job
 * carries on with empty values, so only scratch_close() need be checked.
 */
#pragma once

#include "bench/stats/series.h"
#include "bench/util/json.h"

/* Starts as all zeroes. */
struct scratch {
    bool failed;
    json_t *values;
    struct scratch_block *blocks;
};

/* Each of these gives something that lives until scratch_close(). */
json_t *scratch_keep(struct scratch *scratch, json_t *value);             /* or NULL */
void *scratch_calloc(struct scratch *scratch, size_t count, size_t size); /* or NULL */
struct series scratch_series(struct scratch *scratch, size_t count);      /* or an empty one */

/* Takes over `value`, and gives a text that only an equal value has: a key to group by. */
const char *scratch_key(struct scratch *scratch, json_t *value);

/* As json_put(), json_push() and group_add(). */
void scratch_put(struct scratch *scratch, json_t *object, const char *key, json_t *value);
void scratch_push(struct scratch *scratch, json_t *list, json_t *value);
void scratch_group(struct scratch *scratch, json_t *groups, const char *key, json_t *value);

/* Releases everything. False if memory ran out at any time. */
bool scratch_close(struct scratch *scratch);
