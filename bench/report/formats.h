/* The ways to show a document. Each reads the document alone, so saved files show alike. */
#pragma once

#include "bench/report/printer.h"
#include "vmm/error.h"

format_writer write_json, write_table, write_markdown, write_mail;

struct format {
    const char *name;
    const char *extension;
    format_writer *write;
    bool has_notes; /* otherwise they go to standard error */
};

/*
 * `name` may be NULL: the format is then that of the file's extension. Without a file or an
 * extension it is a table, and an unknown extension is refused.
 */
int format_find(const char *name, const char *path, const struct format **format,
                struct error *error);

/* `path` is NULL for standard output. */
int format_write(format_writer *write, const char *path, const json_t *document, struct style style,
                 struct error *error);
