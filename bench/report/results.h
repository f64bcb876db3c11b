/* The host, and the table that `run` prints, for a terminal, a pipe or Markdown. */
#pragma once

#include "bench/report/printer.h"

/* The host in a line, then its banners. In HTML, only the banners. */
void print_host(struct printer *out, const json_t *host);

/* A row for each result and for each of its other series, with their notes. */
void print_results(struct printer *out, const json_t *document);

/* What the user's program printed, if the result has `output`. */
void print_program_output(struct printer *out, const json_t *result);
