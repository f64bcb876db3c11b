/* What a user's command printed, as far as it bears on a conclusion. */
#pragma once

#include "bench/util/json.h"

/*
 * The lines whose numbers differ between two outputs, as a temporary list of pairs. A command that
 * prints such lines may time itself, and then its wall time says nothing.
 */
json_t *lines_that_differ(const char *one, const char *other);

/* Whether there are such lines between the two results, or between the runs of either. */
bool prints_own_figures(const json_t *before, const json_t *after);

/* A pattern for --score or --cost that finds the first number in which two lines differ. */
struct phrase suggest_pattern(const char *one, const char *other);
