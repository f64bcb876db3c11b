/* Every study. bench/studies/NAME.c defines `const struct study_spec NAME_study`. */
#pragma once

#include "bench/studies/common/study.h"

extern const struct study_spec *const studies[]; /* NULL-terminated */

int study_find(const char *name, const struct study_spec **study, struct error *error);
