/* The steps of a command that measures, from running its plan to its exit status. */
#pragma once

#include "bench/cli/settings.h"
#include "bench/studies/common/study.h"

/* Runs a plan, with progress on a terminal. An interruption is no error: see deliver_results(). */
int run_plan(struct plan *plan, struct error *error);

/* Runs call->plan, and makes its result file call->document. It may be called again for more. */
int measure_plan(struct invocation *call, struct error *error);

bool writes_table_to_stdout(const struct invocation *call);

/* Writes as -o, --ticks and -v say, with the notes on standard error if the format has no place for
 * them. */
int write_document(const struct invocation *call, const json_t *document, struct error *error);

/* Writes call->document, names its failures on standard error, and returns the exit status. */
int deliver_results(const struct invocation *call, struct error *error);

/* All the steps, for a command that is a study. `selection` is as in struct study. */
int run_study(struct invocation *call, const struct study_spec *spec, struct selection *selection,
              struct error *error);
