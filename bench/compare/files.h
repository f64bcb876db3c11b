/* What a set of files is evidence of: which of them count, and how they were taken. */
#pragma once

#include "bench/compare/compare.h"

/*
 * Returns the files without copies, as a temporary, with each side in the order of time if the
 * sides alternate. Sets the design in `options`, and adds the files' names and warnings to
 * `report`.
 */
json_t *files_to_compare(const json_t *given, struct compare_options *options, json_t *report);

/* Says how a file's host is of another kind than the first's, in a temporary; or gives NULL. */
const char *find_other_host(const json_t *files);
