/* A result's samples twice: the shape of the bulk, and the tail on logarithmic axes. */
#pragma once

#include "bench/report/printer.h"

/* If the histogram contradicts the result's other figures, this says so and draws nothing. */
void html_distributions(struct printer *out, const json_t *result);
