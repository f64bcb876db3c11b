/* Comparisons of files and of a sweep's points, as a document. See docs/reference/comparing.md. */
#pragma once

#include "bench/compare/compare.h"

/*
 * `given` is a list of {"name", "document"}, and each is compared with the first. If they have a
 * "side", those "before" come first, and the two sides are compared. Returns a new document with
 * `comparisons`, `criteria`, `unmatched`, `differences`, `warnings` and, if asked for, `gate`.
 * `runs` may be NULL, or a list that gets a result for each set of figures that was compared.
 */
json_t *compare_files(const json_t *given, struct compare_options options, json_t *runs);

/*
 * Adds `comparisons` and `criteria`: each result against the first measured one of its name and,
 * if it has a place in a `grid`, of its row.
 */
void compare_points(json_t *document, const struct compare_options *options);

/* The same for pairs that have been judged. A pair that lacks a side gets no row. */
void add_comparisons(json_t *document, const struct result_pair *pairs, size_t count,
                     const struct compare_options *options);
