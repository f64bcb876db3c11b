/* What the commands that measure have in common: options, Ctrl-C, progress and the exit status. */
#pragma once

#include "bench/cli/command.h"
#include "bench/measure/plan.h"
#include "bench/report/formats.h"

/* In options.c. */

extern const struct option_spec setting_options[]; /* those of struct settings */
extern const struct option_spec device_options[];
extern const struct option_spec output_options[];

/* Applies the given setting_options on top of *settings. */
int read_settings(const struct arguments *arguments, struct settings *settings,
                  struct error *error);

/* The probes that the operands name, or the default set. */
int read_selection(const struct arguments *arguments, struct selection *selection,
                   struct error *error);

/* Refuses a bad --format or -o before any time is spent. */
int check_output(const struct arguments *arguments, struct error *error);

/* In measuring.c. */

/* Each vCPU costs descriptors, and the usual soft limit is too low for the largest VMs. */
void lift_descriptor_limit(void);

/* Makes SIGINT, SIGTERM and SIGHUP call cancel(target), until this is called with NULL. */
void cancel_on_signals(void (*cancel)(void *target), void *target);

/* Opens --device, with both of the above until close_host(). `observer` may be NULL. */
int open_host(const struct arguments *arguments, const struct kvm_observer *observer,
              struct host *host, struct error *error);
void close_host(struct host *host);

/* One line on standard error, if that is a terminal. A NULL probe erases it. */
struct progress_line {
    bool visible;
    uint64_t started_ns, shown_ns;
};
struct progress_line progress_line_start(void);
void show_progress(struct progress_line *line, const char *probe, uint64_t done, uint64_t total);

/* Runs a plan, with progress on a terminal. An interruption is no error: see finish_results(). */
int run_plan(struct plan *plan, struct error *error);

/* In deliver.c. */

bool writes_table_to_stdout(const struct arguments *arguments);

/* Writes a document as --format and -o say. */
int write_results(const struct arguments *arguments, const json_t *document, struct error *error);

/* Writes a document, names its failures on standard error, and returns the exit status. */
int deliver_results(const struct arguments *arguments, const struct plan *plan,
                    const json_t *document, bool interrupted, struct error *error);
/* The same, asking the host whether it was interrupted. */
int finish_results(const struct arguments *arguments, const struct plan *plan,
                   const json_t *document, struct error *error);
