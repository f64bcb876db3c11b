/* From measurements to the result file, which every format reads. See docs/reference/results.md. */
#pragma once

#include "bench/measure/plan.h"
#include "bench/measure/result.h"
#include "bench/util/json.h"

/* One entry of `results`. NULL if memory ran out. */
json_t *result_json(const struct result *result);

/* Concludes the measurement, then the same. */
json_t *measurement_json(const struct measurement *measurement);

/* The result file, with a result for each measurement. `command` is NULL-terminated, or NULL. */
int plan_document(const struct plan *plan, char *const *command, json_t **document,
                  struct error *error);

/* As one line. False if memory ran out; the stream keeps its own errors. */
bool dump_json(FILE *out, const json_t *document, bool ascii);
