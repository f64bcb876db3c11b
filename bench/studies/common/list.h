/* Every study. bench/studies/NAME.c defines `const struct study NAME_study`. */
#pragma once

#include "bench/studies/common/study.h"

extern const struct study *const studies[]; /* NULL-terminated */

int study_find(const char *name, const struct study **study, struct error *error);
