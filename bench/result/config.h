/* A result's `config`: everything that was chosen, by the user or for them. */
#pragma once

#include "bench/measure/measurement.h"
#include "bench/util/json.h"

/* NULL if memory ran out. */
json_t *config_json(const struct measurement *measurement);
