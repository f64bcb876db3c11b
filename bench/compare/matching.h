/* Which results of two files belong together, and what else differs between the files. */
#pragma once

#include "bench/util/json.h"

/*
 * A file is {"name", "document"}. For the results that belong together and have runs, appends
 * {"file", "side", "before", "after"} to `pairs`, where the first two are the second file's.
 * Adds to the report's `unmatched` and `differences`. `noted` is an object in which the calls for
 * one report remember what they have added.
 */
void match_files(const json_t *before, const json_t *after, json_t *pairs, json_t *report,
                 json_t *noted);
