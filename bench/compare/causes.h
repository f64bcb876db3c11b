/* What happened while a user's command ran, and which of that differs between two results. */
#pragma once

#include "bench/compare/compare.h"

struct cause {
    const char *metric; /* NULL ends the list */
    const char *title;
    bool is_part; /* of all exits */
};

extern const struct cause causes[];

/* A list of {"cause", "before", "after"} for those that changed; NULL if the runs are too few. */
json_t *changed_causes(const json_t *before, const json_t *after, double alpha);
