/* A watch's figures in the shape of results, for what takes nothing else. */
#pragma once

#include "bench/util/json.h"

/*
 * A temporary list with a result for each share of CPU and each kind of exit, whose runs are the
 * watch's intervals. An exit that only `other` has, which may be NULL, gets a rate of zero.
 */
json_t *watch_as_results(const json_t *document, const json_t *other);

/* Those of a watch, and otherwise the document's own. */
const json_t *results_of(const json_t *document);
