/* Writing HTML and SVG: the one way in for text, and the axes that the plots share. */
#pragma once

#include "bench/report/formats.h"
#include "bench/result/fields.h"

#define SERIES_COLOURS 8 /* the style sheet's classes c0, c1, ... */

/* As fprintf(), for %s, %zu and doubles. Every %s is escaped, so it can only ever be text. */
__attribute__((format(printf, 2, 3))) void markup(FILE *out, const char *format, ...);

/* Starts a table. Columns are parted by '|'; one that starts with '>' holds numbers. */
void table_begin(FILE *out, const char *columns);
void table_end(FILE *out);

void number_cell(FILE *out, struct phrase number);

/* A list of sentences, under a heading if that is not NULL. Nothing for an empty list. */
void sentences(FILE *out, const char *heading, const char *style, const json_t *list);

/* An object's members by name, with those of inner objects folded away. */
void facts(FILE *out, const json_t *object);

/* The class that colours a verdict. A file must not choose classes itself. */
const char *verdict_style(const char *verdict);

void svg_begin(FILE *out, double width, double height, const char *description);

/* These spell NAN as "-". */
struct phrase phrase_time(double ns);
struct phrase phrase_number(double value);
struct phrase phrase_percent(double percent);

/* The least and greatest of some values. */
struct range {
    double low, high;
};

#define EMPTY_RANGE ((struct range){INFINITY, -INFINITY})

/* Leaves out what a logarithmic axis has no place for. */
void range_add_positive(struct range *range, double value);

struct axis {
    double low, high; /* their logarithms, if the axis is logarithmic */
    double from, to;  /* in pixels */
    bool logarithmic;
    struct phrase (*spell)(double value);
};

/* A logarithmic axis of times, with a margin on either side. */
struct axis time_axis(struct range range, double from, double to);

/* Always on the axis: what lies beyond it, or is NAN, goes to an end. */
double axis_place(const struct axis *axis, double value);

/* Lines across the plot at round values, from `start` to `end` in pixels, and their labels. */
void axis_grid(FILE *out, const struct axis *axis, bool vertical, double start, double end);
void axis_labels(FILE *out, const struct axis *axis, bool vertical, double at);

/* A strip is one row of a plot, in a table's cell, so that the browser lays out the names. */
#define STRIP_WIDTH 400.0
#define STRIP_HEIGHT 26.0
#define STRIP_MIDDLE (STRIP_HEIGHT / 2)
#define STRIP_FROM 24.0
#define STRIP_TO (STRIP_WIDTH - STRIP_FROM)

void strip_begin(FILE *out, const struct axis *axis, const char *description);
void strip_span(FILE *out, const struct axis *axis, const char *style, double low, double high);
void strip_mark(FILE *out, const struct axis *axis, const char *style, double value);
void strip_end(FILE *out);

/* The table's last row: the labels of its strips, which come after so many other columns. */
void strip_labels(FILE *out, const struct axis *axis, size_t columns_before);
