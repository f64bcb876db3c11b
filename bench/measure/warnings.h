/* What a result's reader should know although it has figures. */
#pragma once

#include "vmm/util.h"

struct warning {
    const char *code; /* says which warning it is, whatever its numbers: "shared-cpu" */
    char *text;
    size_t summary_length; /* of the part of the text that other results may have in common */
};

/* All zeroes is an empty list. Adding never fails on the spot: check `out_of_memory` once. */
struct warnings {
    struct warning *list;
    size_t count;
    bool out_of_memory;
};

/* Returns the new warning, valid until the next is added, or NULL if memory ran out. */
__attribute__((format(printf, 3, 4))) struct warning *
add_warning(struct warnings *warnings, const char *code, const char *format, ...);
void warnings_free(struct warnings *warnings);
