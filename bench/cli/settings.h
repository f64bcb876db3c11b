/* The options that several commands share, and reading them. */
#pragma once

#include "bench/cli/command.h"
#include "bench/compare/compare.h"
#include "bench/probes/catalogue.h"

extern const struct option_spec device_options[], output_options[], verdict_options[];

/* Applies the given setting_options on top of *settings. */
int read_settings(const struct invocation *call, struct settings *settings, struct error *error);

/* The probes that the operands name, or the default set. */
int read_selection(const struct invocation *call, struct selection *selection, struct error *error);

/* The judging for a verdict: verdict_options, --decide and --fail-above. */
int read_compare_options(const struct invocation *call, struct compare_options *judging,
                         struct error *error);

/* Sets call->format, and refuses a bad --format or -o before any time is spent. */
int check_output(struct invocation *call, struct error *error);

/* As read_selection(), but an operand may also name an exit, as `perf` prints it. */
int read_probes_or_exits(const struct invocation *call, struct selection *selection,
                         struct error *error);
