/* What a result file's fields must be. Unknown fields are let through, and null means absent. */
#pragma once

#include "bench/util/json.h"
#include "vmm/error.h"

/* Checks the version, the types and the statuses. A fault is ERROR_INPUT, and names the field. */
int check_results(const json_t *document, struct error *error);
