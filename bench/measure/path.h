/* The path that a result's counts show, in a few words: a result's `path`. */
#pragma once

#include "bench/measure/arch.h"
#include "bench/measure/statistics.h"

#define WARNING_UNEXPECTED_PATH "unexpected-path"

struct path_facts {
    const struct job *job;
    const struct statistics *statistics;
    bool exit_removed; /* as in struct claims */
};

/*
 * Records the path, and the exits of sender and target apart. Warns if the path is not the one that
 * the host's settings promise.
 */
void path_conclude(const struct path_facts *facts, struct metrics *metrics,
                   struct warnings *warnings);
