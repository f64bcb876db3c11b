/* Where results go: standard output, or a file that is replaced whole or not at all. */
#pragma once

#include <stdio.h>

#include "vmm/error.h"
#include "vmm/util.h"

struct output {
    FILE *stream;
    char *path;      /* after following links; NULL for standard output */
    char *temporary; /* the file that will be renamed to `path`, or NULL */
    bool in_place;   /* the stream is a file in memory, which will be copied into `path` */
};

/* Fails now if output_open() would fail later, so that no measurement is lost to a typo. */
int output_check(const char *path, struct error *error);

/* Refuses a `path` that is one of the files to be read, under whatever name. */
int output_check_inputs(const char *path, const char *const *inputs, size_t count,
                        struct error *error);

/*
 * `path` may be NULL or "-" for standard output. Devices, pipes and names of open descriptors, such
 * as /dev/stderr, are written directly. A file keeps its links, owner, group and mode.
 */
int output_open(struct output *output, const char *path, struct error *error);

/* Keeps what was written, or drops it if `status` is negative. Returns the final status. */
int output_close(struct output *output, int status, struct error *error);

/* True for a terminal, unless NO_COLOR or TERM=dumb say otherwise. */
bool output_wants_colour(FILE *stream);

/* With its dot. NULL unless `path` is, or will be, a regular file whose name has one. */
const char *output_extension(const char *path);
