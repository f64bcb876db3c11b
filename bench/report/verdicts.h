/* Showing comparisons: the report of compare_files(), or those in a sweep's document. */
#pragma once

#include "bench/report/printer.h"

/* How many comparisons came to each verdict, and which changed. For terminals and HTML. */
void print_tally(struct printer *out, const json_t *report);

/* The table of `comparisons` with its legend. Prints nothing if there are none. */
void print_comparisons(struct printer *out, const json_t *report);

/* Why one of the comparisons has a `doubt`, and what would remove it. */
struct phrase explain_doubt(const json_t *report, const json_t *one);

/* What could not be compared, and how the files' settings and hosts differ. */
void print_mismatches(struct printer *out, const json_t *report);

format_writer write_verdicts, write_verdicts_markdown;
