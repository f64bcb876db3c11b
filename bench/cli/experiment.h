/* What sweep and matrix share: each selected probe at each of several labelled points. */
#pragma once

#include "bench/cli/measuring.h"

struct experiment {
    struct settings base;
    struct selection selection;
    size_t points;
    const void *context;
    /* Changes a copy of `base`, and adds to `tags` what the point's results are to carry. */
    int (*point)(const void *context, size_t index, struct settings *settings, json_t *tags,
                 struct error *error);
    json_t *tags; /* of each point, once it is planned */
};

/* Checks every point, then plans them probe by probe, so that those to compare stand together. */
int plan_experiment(struct invocation *call, struct experiment *experiment, struct error *error);

/* As measure_plan(), and each result gets the tags of its point. */
int measure_experiment(struct invocation *call, const struct experiment *experiment,
                       struct error *error);
