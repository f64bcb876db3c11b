/* While a command measures: its host, Ctrl-C and the progress line. */
#pragma once

#include "bench/cli/deliver.h"
#include "bench/cli/settings.h"
#include "bench/trace/timeline.h"

/* Opens --device. Until close_host(), SIGINT, SIGTERM and SIGHUP cancel it. `observer` may be NULL.
 */
int open_host(const struct arguments *arguments, const struct kvm_observer *observer,
              struct host *host, struct error *error);
void close_host(struct host *host);

/* Runs a plan, with progress on a terminal. An interruption is no error: see deliver_results(). */
int run_plan(struct plan *plan, struct error *error);
