/* Where results go: standard output, or a file that is replaced whole or not at all. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "vmm/error.h"

struct output {
    FILE *stream;
    char *path;      /* NULL for standard output */
    char *temporary; /* what becomes `path`; NULL when writing to a device or pipe directly */
};

/* Fails now if output_open() would fail later, so that no measurement is lost to a typo. */
int output_check(const char *path, struct error *error);

/* `path` may be NULL or "-" for standard output. */
int output_open(struct output *output, const char *path, struct error *error);

/* Keeps what was written, or drops it if `status` is negative. Returns the final status. */
int output_close(struct output *output, int status, struct error *error);

/* True for a terminal, unless NO_COLOR or TERM=dumb say otherwise. */
bool output_wants_colour(FILE *stream);
