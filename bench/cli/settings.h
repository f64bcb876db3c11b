/* The options that the measuring commands share, and reading them. */
#pragma once

#include "bench/cli/command.h"
#include "bench/probes/catalogue.h"
#include "bench/report/formats.h"

extern const struct option_spec device_options[];
extern const struct option_spec output_options[];

/* Applies the given setting_options on top of *settings. */
int read_settings(const struct arguments *arguments, struct settings *settings,
                  struct error *error);

/* The probes that the operands name, or the default set. */
int read_selection(const struct arguments *arguments, struct selection *selection,
                   struct error *error);

/* The format that --format and -o ask for. */
int read_format(const struct arguments *arguments, const struct format **format,
                struct error *error);

/* Refuses a bad --format or -o before any time is spent. */
int check_output(const struct arguments *arguments, struct error *error);
