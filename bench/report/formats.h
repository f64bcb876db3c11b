/* The ways to show a result file. Each reads the document alone, so saved files show alike. */
#pragma once

#include "bench/report/csv.h"
#include "bench/report/ministat.h"
#include "bench/report/prometheus.h"

format_writer write_json, write_table, write_markdown, write_mail;

struct format {
    const char *name;
    const char *extension;
    format_writer *write;
};

/* `name` may be NULL: the format is then that of the file's extension, or else a table. */
int format_find(const char *name, const char *path, const struct format **format,
                struct error *error);

/* `path` is NULL for standard output. */
int format_write(format_writer *write, const char *path, const json_t *document, struct style style,
                 struct error *error);
