/* The ways to show a result file. Each reads the document alone, so saved files show alike. */
#pragma once

#include "bench/report/csv.h"
#include "bench/report/ministat.h"
#include "bench/report/prometheus.h"

format_writer write_json, write_table, write_markdown, write_mail;

/* Checks a format's name, and that `path` (NULL for standard output) can be written. */
int format_check(const char *name, const char *path, struct error *error);

/* `name` may be NULL: the format is then that of the file's extension, or else a table. */
int format_write(const char *name, const char *path, const json_t *document, struct style style,
                 struct error *error);

/* The two halves of format_write(): the name of the format that it would use, and the writing. */
int format_resolve(const char *name, const char *path, const char **resolved, struct error *error);
int format_write_with(format_writer *write, const char *path, const json_t *document,
                      struct style style, struct error *error);
