/* The output of kvm-unit-tests' vmexit.flat and micro-bench, as results that compare can match. */
#pragma once

#include "bench/util/json.h"
#include "vmm/error.h"

#define MAX_IMPORTED_TEXT MIB

/*
 * Reads text as pasted from a terminal or a mail. If it has no row of either tool, *document is
 * NULL. Otherwise it is marked "imported", and vmexit's results are still in cycles.
 */
int import_output(const char *text, size_t size, json_t **document, struct error *error);

/*
 * Makes a list of {"name", "document"} comparable, if some are imported: converts cycles to ns
 * where a file has the TSC's rate, and appends to `notes` what the reader must know.
 * With no such file, every figure stays in cycles.
 */
int import_align(json_t *files, bool ticks, json_t *notes, struct error *error);
