/*
 * Memory for code that only the command runs. When it runs out, the command says so and exits, so
 * nothing here or in the folders above checks an allocation. The library never links this.
 */
#pragma once

#include "bench/stats/series.h"
#include "bench/util/json.h"

/* From here on, that holds for every JSON value too. */
void exit_when_out_of_memory(void);
_Noreturn void out_of_memory(void);

/* As calloc(). */
void *allocate(size_t count, size_t size);

/* Each of these gives something that lives until release_temporaries(). */
json_t *temporary(json_t *value);
void *temporary_array(size_t count, size_t size);
struct series temporary_series(size_t count);
/* A text that only an equal value has: a key to group by. */
const char *key_of(const json_t *value);

void release_temporaries(void);
