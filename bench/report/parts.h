/* What the formats are made of. Each part reads the document alone. */
#pragma once

#include "bench/report/printer.h"

/* results.c: the host, the table of results, and the notes that every format for people ends with.
 */

void print_host(struct printer *out, const json_t *document);

/* A row for each result and for each of its other series. Plain text has details under each. */
void print_results(struct printer *out, const json_t *document);

/* What the user's program printed, if the result has `output`. */
void print_program_output(struct printer *out, const json_t *result);

/* `notes` is as document_notes() gives it. */
void print_notes(struct printer *out, const json_t *notes);

/* verdicts.c: a document's `comparisons`: those of a sweep, or of files. */

/* The answer in a sentence: how many rows have each verdict. */
void print_tally(struct printer *out, const json_t *report);

/* The files that were compared, a row for each pair, and what the columns mean. */
void print_comparisons(struct printer *out, const json_t *report);

/* study.c: showing a document's `study`: its tables, its conclusion, and how its set-up differs. */

bool has_study(const json_t *document);

void print_study(struct printer *out, const json_t *document);

/* chart.c: a study table's `chart`, which names the columns to draw. See docs/reference/results.md.
 */

/* Whether the table's chart names that column under `role`: "values", "low" or "high". */
bool chart_names(const json_t *table, const char *role, const char *column);

/* Draws the chart in HTML. Names and cells of the wrong type draw nothing. */
void print_chart(struct printer *out, const json_t *table);

/* A saved title may end in its column's unit. This is the title without it. */
struct phrase column_name(const json_t *table, size_t index);

/* heat_map.c: the pair matrix: results that have a `pair`, as a heat map for each probe. */

#define MATRIX_MAX_VCPUS 100

/* Whether a result is a cell of a heat map. */
bool result_in_matrix(const json_t *result);

/* `group` is one list of results_by_name(). Both print nothing if no result is a cell. */
void print_heat_map(struct printer *out, const json_t *group);
void print_heat_maps(struct printer *out, const json_t *document);

/* timeline.c: what --clock kernel and --breakdown add to a result. */

/* As notes under the result's row in text, or as part of its card in HTML. */
void print_timeline(struct printer *out, const json_t *result);

/* terminal.c: what only a terminal shows. */

/* The shape of a series from its minimum to its p99, on a log scale. */
struct phrase sparkline(const json_t *series);

/* Groups rows that have a "probe" under headings. Elsewhere, or if all are alike, one has all. */
json_t *by_subject(struct printer *out, const json_t *rows);

/* ministat.c: what ministat prints and what it reads: the runs of results, each the median of one
 * VM. */

/* For each probe, the dot plot and `x + *` table that kernel mails quote. */
void print_dot_plots(struct printer *out, const json_t *document);

/* A column of runs for each result, as `ministat -C COLUMN` reads them. */
format_writer write_ministat;

/* csv.c: RFC 4180 CSV. */

/* A row for each result, with a column for each field that any of them has. */
format_writer write_csv;

/* prometheus.c: prometheus's text format, for node_exporter's textfile collector. Times are in
 * seconds. */

format_writer write_prometheus;

/* command.c: the results of a user's own command. */

bool has_command(const json_t *result);

/* Its figure and the causes, with a column for each result; and its lines that vary. */
void print_command_results(struct printer *out, const json_t *document);

/* watch.c: what `exitlab watch` found. It prints nothing of another document. */
void print_watch(struct printer *out, const json_t *document);
