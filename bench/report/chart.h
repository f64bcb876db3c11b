/* A study table's `chart`, which names the columns to draw. See docs/reference/results.md. */
#pragma once

#include "bench/report/printer.h"

/* Whether the table's chart names that column under `role`: "values", "low" or "high". */
bool chart_names(const json_t *table, const char *role, const char *column);

/* Draws the chart in HTML. Names and cells of the wrong type draw nothing. */
void print_chart(struct printer *out, const json_t *table);
