/* Comparisons of files and of a sweep's points, as a document. See docs/reference/comparing.md. */
#pragma once

#include "bench/result/compare.h"

/*
 * `files` is a list of {"name", "document"}, and each is compared with the first. For DESIGN_BOOTS
 * each also has a "side", and those "before" come first. The report has `comparisons`, `criteria`,
 * `unmatched`, `differences`, `warnings` and, if asked for, `gate`.
 */
int compare_files(const json_t *files, const struct standard *standard, json_t **report,
                  struct error *error);

/*
 * Adds `comparisons` and `criteria`: each result against the first measured one of its name and,
 * if it has a place in a `grid`, of its row.
 */
int compare_points(json_t *document, const struct standard *standard, struct error *error);
