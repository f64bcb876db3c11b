/* Writes the event stream as Chrome trace JSON, which Perfetto opens. */
#pragma once

#include <stdio.h>

#include "bench/trace/events.h"

struct perfetto;

/* Writes the file's head, with a track for each vCPU of the job. NULL if memory ran out. */
struct perfetto *perfetto_begin(FILE *out, const struct job *job);

/* An event_reader, with the struct perfetto as its context. */
int perfetto_write(void *context, const struct event_batch *batch, struct error *error);

/* Completes the file, however the run ended, and releases the writer and `config`. */
int perfetto_end(struct perfetto *perfetto, json_t *config, const struct coverage *coverage,
                 struct error *error);
