/* Reading what people type. Nothing here depends on the locale. */
#pragma once

#include "vmm/error.h"
#include "vmm/util.h"

enum quantity {
    QUANTITY_COUNT,       /* 1000, 1e6, 10k */
    QUANTITY_NANOSECONDS, /* 500, 20us, 1.5ms */
    QUANTITY_SECONDS,     /* 2, 0.5, 100ms; the value is in nanoseconds all the same */
    QUANTITY_BYTES,       /* 4096, 64K, 2MiB: binary multiples */
};

/* Parses a whole number of units within [min, max]. `what` names the setting in the message. */
int parse_quantity(const char *what, const char *text, enum quantity kind, uint64_t min,
                   uint64_t max, uint64_t *value, struct error *error);

/* Finds `text` in a NULL-terminated list, ignoring case. Returns its index. */
int parse_choice(const char *what, const char *text, const char *const *choices,
                 struct error *error);

/* Finds the known name closest to a mistyped one: set `typed`, then offer each name. */
struct nearest {
    const char *typed;
    const char *name;
    size_t distance;
};
void nearest_offer(struct nearest *nearest, const char *name);

struct hint {
    char text[96];
};

/* "did you mean 'NAME'? " with `prefix` before the name, or "" if none offered is at all alike. */
struct hint nearest_hint(const struct nearest *nearest, const char *prefix);
