/* RFC 4180 CSV. */
#pragma once

#include "bench/report/printer.h"

/* A row for each result, with a column for each field that any of them has. */
format_writer write_csv;

/* A list of flat objects. The NULL-terminated `leading` columns come first, then any others. */
void print_csv(struct printer *out, const json_t *rows, const char *const *leading);
