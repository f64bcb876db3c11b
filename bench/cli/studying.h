/* Running a study, for any command that is one. */
#pragma once

#include "bench/cli/measuring.h"
#include "bench/studies/common/study.h"

/*
 * Opens the host, runs the rows, writes the result file and returns the exit status. Start from a
 * study that is zero but for its spec, its settings and, if wanted, `quick` and `context`.
 */
int run_study(const struct arguments *arguments, struct study *study, struct error *error);
