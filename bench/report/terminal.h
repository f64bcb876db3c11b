/* Results for a reader at a terminal. Pipes and files get the fixed columns of results.h. */
#pragma once

#include "bench/report/printer.h"

/* The results by subject, each with its median and a small plot of its distribution. */
void print_terminal_results(struct printer *out, const json_t *document);

/* Each warning once, with the results that have it. */
void print_warnings(struct printer *out, const json_t *document);
