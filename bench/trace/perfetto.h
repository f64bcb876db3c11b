/* Writes the event stream as Chrome trace JSON, which Perfetto opens. */
#pragma once

#include <stdio.h>

#include "bench/trace/events.h"

struct perfetto {
    FILE *out;
    const struct job *job;
    const struct coverage *coverage;
    struct error failure; /* of writing, which cancels the host; its code is zero until then */

    const struct vm *vm;
    uint64_t counter_hz, origin, run, arrows;
    struct vcpu_track {
        bool open;
        struct event began;     /* the crossing that began the vCPU's present state */
        uint64_t awaited_arrow; /* ends at its next entry; zero for none */
    } tracks[TOPOLOGY_MAX_VCPUS];
};

/* Writes the file's head, with a track for each vCPU, and has the measurement's runs recorded. */
int perfetto_begin(struct perfetto *perfetto, struct measurement *measurement, FILE *out,
                   struct error *error);

/* Completes the file, however the runs ended, and releases `config`. */
int perfetto_end(const struct perfetto *perfetto, json_t *config, struct error *error);
