/* The page of `exitlab report`, and its parts. */
#pragma once

#include "bench/report/printer.h"

/* page.c: result files as one self-contained page. See docs/reference/results.md. */

/*
 * Its document is {"files", "compared"}: the list that load_files() fills and, for several files,
 * the report of compare_files().
 */
format_writer write_html;

/* results.c: a file's results in HTML. Each function prints nothing if it has nothing to show. */

/* A row for each, all on one axis. `file` keeps the anchors of several files apart. */
void html_overview(struct printer *out, const json_t *results, size_t file);

/* A card for each result, with its distribution and evidence. */
void html_cards(struct printer *out, const json_t *results, size_t file, bool unfolded);

/* An object's members by name, with those of inner objects folded away. */
void html_members(struct printer *out, const json_t *object);

/* sweep.c: a sweep in HTML. `group` is one list of results_by_name(). */

/* Whether two or more of the results are points of a sweep. */
bool is_sweep(const json_t *group);

/* The medians, as lines over the setting that takes the most values. */
void html_sweep_chart(struct printer *out, const json_t *group);
/* The runs of each point. Prints nothing unless it is a sweep. */
void html_sweep_runs(struct printer *out, const json_t *group);

/* distribution.c: a result's samples twice: the shape of the bulk, and the tail on logarithmic
 * axes. */

/* If the histogram contradicts the result's other figures, this says so and draws nothing. */
void html_distributions(struct printer *out, const json_t *result);

/* topology.c: the guests' topologies: which vCPU sends, which is a target, and on which host CPUs.
 */

void html_topologies(struct printer *out, const json_t *results);
