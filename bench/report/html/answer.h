/* What a page leads with: its question, the conclusion, and a chart that shows it. */
#pragma once

#include "bench/report/printer.h"

/* `page` is the document of write_html(). */
struct phrase page_question(const json_t *page);

/* The fastest and slowest result, and how many have proof or no figure. */
void html_extremes(struct printer *out, const json_t *results);

/* Whether a result is a point of a sweep, and whether two or more of a list are. */
bool is_point(const json_t *result);
bool is_sweep(const json_t *group);

/* A sweep's medians, as lines over the setting that takes the most values. */
void html_sweep_chart(struct printer *out, const json_t *group);
