/* From a study's rows to the result file. docs/reference/results.md has its `study` object. */
#pragma once

#include "bench/studies/common/study.h"

/* Adds that object to the result file of the study's plan, which has run to its end or not. */
void study_report(struct study *study, json_t *document);
