/* The path that a result's counts show, in a few words: a result's `path`. */
#pragma once

#include "bench/measure/arch.h"
#include "bench/measure/result.h"

#define WARNING_UNEXPECTED_PATH "unexpected-path"

extern const struct metric metric_path;

/*
 * Records the path, and the exits of sender and target apart. Warns if the path is not the one that
 * the host's settings promise. The result's claims must have been checked.
 */
void path_conclude(struct result *result, struct acceleration host);
