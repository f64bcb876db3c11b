/* What --clock kernel and --breakdown add to a result. */
#pragma once

#include "bench/report/printer.h"

/* As notes under the result's row in text, or as part of its card in HTML. */
void print_timeline(struct printer *out, const json_t *result);
