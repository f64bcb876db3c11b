/* From a study's rows to the result file. docs/reference/results.md has its `study` object. */
#pragma once

#include "bench/studies/common/study.h"

/* Call it after the plan has run, to its end or not. `command` is as for plan_document(). */
int study_document(struct study *study, char *const *command, json_t **document,
                   struct error *error);
