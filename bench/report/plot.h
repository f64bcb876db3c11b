/* SVG plots: axes, and strips, which are the rows of a plot in the cells of a table. */
#pragma once

#include "bench/report/table.h"

#define SERIES_COLOURS 8 /* the style sheet's classes c0, c1, ... */
#define LABEL_LINE 16.0
#define STRIP_HEIGHT 26.0
#define STRIP_FROM 24.0
#define STRIP_TO 296.0

void svg_begin(struct printer *out, double width, double height, const char *description);
void svg_text(struct printer *out, const char *look, double x, double y, const char *text);

/* Adds a cell with a name after a square of its colour, in HTML, so that the table is a plot's key.
 */
void key_cell(struct table *table, size_t colour, const char *name);

/* Says that only `shown` of `count` things are drawn, if that is so. */
void print_left_out(struct printer *out, size_t shown, size_t count, const char *things);

/* The least and greatest of some values. */
struct range {
    double low, high;
};

#define EMPTY_RANGE ((struct range){INFINITY, -INFINITY})

/* Both ignore NAN. The second also ignores what a logarithmic axis cannot show. */
void range_add(struct range *range, double value);
void range_add_positive(struct range *range, double value);
struct range range_of_runs(const json_t *result);

struct axis {
    double low, high; /* their logarithms, if the axis is logarithmic */
    double from, to;  /* in pixels */
    bool logarithmic;
    spelling *spell;
};

/* A logarithmic axis of times, with a margin on either side. */
struct axis time_axis(struct range range, double from, double to);

/* A value's place in pixels. What lies beyond the axis, or is NAN, goes to one of its ends. */
double axis_place(const struct axis *axis, double value);

/* Grid lines at round values, with their labels. An x without a spelling gets neither. */
void plot_axes(struct printer *out, const struct axis *x, const struct axis *y);

/* Starts a strip as the table's next cell. The caller ends it with "</svg>". */
void strip_begin(struct table *table, const struct axis *axis, const char *description);
void strip_span(struct printer *out, const struct axis *axis, const char *look, double low,
                double high);
void strip_mark(struct printer *out, const struct axis *axis, const char *look, double value);

/* Adds a last row with the labels of the table's strips. */
void strip_labels(struct table *table, const struct axis *axis);
