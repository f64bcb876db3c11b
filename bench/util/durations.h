/* Times that vary from sample to sample: a range such as 20us-500us, or @FILE with one a line. */
#pragma once

#include "vmm/error.h"
#include "vmm/util.h"

#define MAX_DURATIONS 100000
#define MAX_DURATIONS_FILE (4 * MIB)

struct durations {
    uint64_t *ns;
    size_t count;     /* at least 1 */
    const char *unit; /* of a file's bare numbers */
    size_t shortened; /* how many of a file's times were above the limit, and are now at it */
};

/* Whether the text is a range or a file, as opposed to one time. */
bool durations_vary(const char *text);

/*
 * Reads a file in its order, or draws evenly from a range, the same times on every call. None
 * exceeds `max`. `what` names the setting in messages. The caller frees `ns`, also after a failure.
 */
int durations_load(const char *what, const char *text, uint64_t max, struct durations *durations,
                   struct error *error);

/* The same for a file's contents: UTF-8, `bytes` long, and a zero byte. It writes into them. */
int durations_parse(const char *name, char *contents, size_t bytes, uint64_t max,
                    struct durations *durations, struct error *error);
