/*
 * The one table, for text, mail, Markdown and HTML. Columns are declared once, and rows are written
 * cell by cell in a loop that runs once to measure the columns and again to print them:
 *
 *     struct column columns[] = {{"name", COLUMN_TEXT}, {"p50", COLUMN_NUMBER, 8}};
 *     struct table table = {out, columns, COUNT_OF(columns)};
 *
 *     while (table_pass(&table))
 *         for each row: table_cell(), table_cell(), table_end_row(), then emit() any notes
 *
 * A table that is too wide for mail or a terminal takes further passes: it is cut into blocks of
 * columns, each of which repeats the first. A number is given as a value. Where a reader gets it
 * with a unit that suits its size, a pipe gets it plain, with its column's unit in the header.
 */
#pragma once

#include "bench/report/printer.h"

enum column_kind {
    COLUMN_TEXT,
    COLUMN_NUMBER, /* aligned to the right */
    COLUMN_PLOT,   /* holds strips (plot.h), which only HTML shows */
};

struct column {
    const char *title; /* the header ends at the first NULL */
    enum column_kind kind;
    size_t width;     /* in text, where a longer cell pushes the row along; 0 fits every cell */
    const char *path; /* of the cell in a row's object, for table_fields() */
    spelling *spell;  /* for a plain number; NULL if the cell at that path is text */
    const char *unit; /* such as "ns", or NULL */
    const char *gap;  /* before the column in text, if not the table's */
    bool hidden;      /* its cells are still given, and dropped */
    int optional;     /* unless 0, a terminal leaves it out rather than cut the table; 2 before 1 */
    size_t widest;    /* measured by the first pass */
};

struct table {
    struct printer *out;
    struct column *columns;
    size_t count;
    const char *indent, *gap; /* in text; by default none, and one space */
    size_t max_width;         /* of a fitted column, or 0 */
    bool aligned_markdown;    /* padded, so that its source reads as a table too */

    /* The rest belongs to table.c. */
    size_t passes, first_shown, end_shown;
    size_t next, padding; /* the row's next column, and the blanks that its last cell lacks */
    bool was_muted, in_header;
};

/* Starts the next pass with the header, or ends the table and returns false. */
bool table_pass(struct table *table);

/* Each adds the row's next cell. Until the one after that, emit() adds to it. */
void table_cell(struct table *table, const char *text);
void table_styled(struct table *table, const char *look, const char *text);

/* A value in the column's unit. NAN is unknown, and shows as "-". */
void table_number(struct table *table, double value);
/* Fills the next columns from `object`, up to one that has no path. */
void table_fields(struct table *table, const json_t *object);

void table_end_row(struct table *table);

/* A line above the rows that follow, unless the text is empty. For text only. */
void table_heading(struct table *table, const char *text);
/* A line of its own that starts under the given column. For text only. */
void table_note(struct table *table, size_t column, const char *text);

/* A whole table whose columns all have paths, with a row for each object of the list. */
void table_print(struct table *table, const json_t *rows);
