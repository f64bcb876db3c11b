#include "bench/document/allocate.h"

#include <stdio.h>
#include <stdlib.h>

struct block {
    struct block *next;
    max_align_t data[];
};

static json_t *values;
static struct block *blocks;

void out_of_memory(void)
{
    fputs("exitlab: out of memory\n", stderr);
    exit(EXIT_FAILURE);
}

static void *checked(void *memory)
{
    if (!memory)
        out_of_memory();
    return memory;
}

static void *allocate_json(size_t bytes)
{
    return checked(malloc(bytes));
}

void exit_when_out_of_memory(void)
{
    json_set_alloc_funcs(allocate_json, free);
}

void *allocate(size_t count, size_t size)
{
    return checked(calloc(count ?: 1, size));
}

json_t *temporary(json_t *value)
{
    values = values ?: json_array();
    json_push(values, value);
    return value;
}

void *temporary_array(size_t count, size_t size)
{
    struct block *block = allocate(1, sizeof(*block) + count * size);

    block->next = blocks;
    blocks = block;
    return block->data;
}

struct series temporary_series(size_t count)
{
    return (struct series){temporary_array(count, sizeof(double)), count};
}

const char *key_of(const json_t *value)
{
    char *text = checked(json_dumps(value, JSON_SORT_KEYS | JSON_ENCODE_ANY | JSON_COMPACT));
    const json_t *key = temporary(json_string_nocheck(text));

    free(text);
    return json_string_value(key);
}

void release_temporaries(void)
{
    while (blocks) {
        struct block *block = blocks;

        blocks = block->next;
        free(block);
    }
    json_decref(values);
    values = NULL;
}
