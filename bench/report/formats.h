/* The ways to show a result file. Each reads the document alone, so saved files show alike. */
#pragma once

#include <stdio.h>

#include "bench/util/json.h"
#include "vmm/error.h"

struct style {
    bool colour;
    bool ticks;   /* figures in counter ticks, not ns */
    bool verbose; /* with every claim and exit record */
};

/* Writes the document. False if memory ran out; the stream keeps its own errors. */
typedef bool format_writer(FILE *out, const json_t *document, const struct style *style);

format_writer write_table, write_json, write_csv, write_markdown, write_mail, write_ministat,
    write_prometheus;

/* Checks a format's name, and that `path` (NULL for standard output) can be written. */
int format_check(const char *name, const char *path, struct error *error);

/* `name` may be NULL: the format is then that of the file's extension, or else a table. */
int format_write(const char *name, const char *path, const json_t *document, struct style style,
                 struct error *error);

/* The two halves of format_write(): the name of the format that it would use, and the writing. */
int format_resolve(const char *name, const char *path, const char **resolved, struct error *error);
int format_write_with(format_writer *write, const char *path, const json_t *document,
                      struct style style, struct error *error);

/* Prints text that came from a user or a file, with control characters made harmless. */
void print_text(FILE *out, const char *text);
void print_text_line(FILE *out, const char *text);

/* The same for Markdown, where it must not be markup either; a cell is that after "| ". */
void print_markdown_text(FILE *out, const char *text);
void print_markdown_cell(FILE *out, const char *text);

/* A list of flat objects. The NULL-terminated `leading` columns come first, then any others. */
bool print_csv(FILE *out, const json_t *rows, const char *const *leading);
