#include "bench/result/scratch.h"

#include <stdlib.h>

struct scratch_block {
    struct scratch_block *next;
    max_align_t data[];
};

json_t *scratch_keep(struct scratch *scratch, json_t *value)
{
    scratch->values = scratch->values ?: json_array();
    if (json_push(scratch->values, value))
        return value;
    scratch->failed = true;
    return NULL;
}

void *scratch_calloc(struct scratch *scratch, size_t count, size_t size)
{
    struct scratch_block *block = calloc(1, sizeof(*block) + count * size);

    scratch->failed |= !block;
    if (!block)
        return NULL;
    block->next = scratch->blocks;
    scratch->blocks = block;
    return block->data;
}

struct series scratch_series(struct scratch *scratch, size_t count)
{
    double *values = scratch_calloc(scratch, count, sizeof(*values));

    return (struct series){values, values ? count : 0};
}

const char *scratch_key(struct scratch *scratch, json_t *value)
{
    char *text = json_dumps(value, JSON_SORT_KEYS);
    const json_t *key = scratch_keep(scratch, json_string_nocheck(text));

    free(text);
    json_decref(value);
    return json_string_value(key) ?: "";
}

void scratch_put(struct scratch *scratch, json_t *object, const char *key, json_t *value)
{
    scratch->failed |= !json_put(object, key, value);
}

void scratch_push(struct scratch *scratch, json_t *list, json_t *value)
{
    scratch->failed |= !json_push(list, value);
}

void scratch_group(struct scratch *scratch, json_t *groups, const char *key, json_t *value)
{
    scratch->failed |= !group_add(groups, key, value);
}

bool scratch_close(struct scratch *scratch)
{
    while (scratch->blocks) {
        struct scratch_block *block = scratch->blocks;

        scratch->blocks = block->next;
        free(block);
    }
    json_decref(scratch->values);
    return !scratch->failed;
}
