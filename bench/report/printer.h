/* A stream and its syntax. Every format writes through one, so text is always escaped. */
#pragma once

#include "bench/document/fields.h"

struct style {
    bool colour;
    bool ticks;    /* figures in counter ticks, not ns */
    bool verbose;  /* with every claim and exit record */
    bool terminal; /* text is for a reader: the answer first, with units, and folded */
};

/* Writes the document. The stream keeps its own errors. */
typedef void format_writer(FILE *stream, const json_t *document, const struct style *style);

struct printer {
    FILE *stream;
    enum syntax syntax;
    struct style style;
    bool muted;  /* output is dropped, as while a table measures its columns */
    FILE *draft; /* holds a terminal's text until printer_close() folds it */
    char *drafted;
    size_t drafted_size;
    bool started; /* something has been written */
};

bool on_terminal(const struct printer *out);

/* On a terminal without -v, where detail is left out. */
bool is_brief(const struct printer *out);

/* On terminals, in mail and in HTML, where each number has a unit that suits its size. */
bool for_reader(const struct printer *out);

/* Completes the output. */
void printer_close(struct printer *out);

/* As fprintf(), for %s, %u, %zu and doubles. The format is markup, and every %s is escaped. */
__attribute__((format(printf, 2, 3))) void emit(struct printer *out, const char *format, ...);

/* A `look` is a class of style.css. Some have a colour on terminals too, and NULL has none. */
void emit_styled(struct printer *out, const char *look, const char *text);

/* A wrapped paragraph, whose first line starts with `first` and whose others are indented. */
void emit_paragraph(struct printer *out, const char *first, const char *text);

/* The empty line between two parts of a text. HTML has none, nor has the top of a text. */
void emit_gap(struct printer *out);

void emit_heading(struct printer *out, bool major, const char *text);

/* A list of sentences, under `heading` unless that is NULL. An empty list prints nothing. */
void emit_list(struct printer *out, const char *heading, const char *look, const json_t *list);
