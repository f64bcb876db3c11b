/*
 * Linux may take many seconds to decide whether two tasks share a CPU, and may never stay with its
 * decision. This prolongs the warm-up of linux.pipe until it does, or until that is given up.
 */
#pragma once

#include "bench/studies/common/study.h"

#define SWITCHES 2 /* in one round trip */

/* Adds the metrics settled, settled_share and settling_ns to the row's result. */
int settling_attach(const struct study_row *row, struct error *error);

/* Whether every run settled, on the same placement, and kept it while it was timed. */
bool is_steady(const struct study_row *row);
