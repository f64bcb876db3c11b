/* Showing a document's `study`: its tables, its conclusion, and how its set-up differs. */
#pragma once

#include "bench/report/printer.h"

bool has_study(const json_t *document);

/* Prints nothing without one. `with_notes` is for formats that do not also show its results. */
void print_study(struct printer *out, const json_t *document, bool with_notes);
