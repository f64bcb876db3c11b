/* Showing comparisons. */
#pragma once

#include "bench/report/formats.h"
#include "bench/result/compare.h"

/* The comparisons of a report or a sweep, if it has any. */
void print_comparisons(FILE *out, const json_t *report, bool markdown);

#define VERDICT_COLUMNS 7 /* a name, five figures and the verdict */

struct verdict_row {
    struct phrase cells[VERDICT_COLUMNS];
};

/* How the entries of `comparisons`, `unmatched` and `differences` are spelled. */
struct verdict_row verdict_header(const json_t *report);
struct verdict_row verdict_row(const json_t *report, const json_t *one);
struct phrase unmatched_line(const json_t *one);
struct phrase difference_line(const json_t *one);

/* The formats of a report that are its own. */
format_writer write_verdicts, write_verdicts_markdown, write_verdicts_csv;
