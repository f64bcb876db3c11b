/* What ministat prints and what it reads: the runs of results, each the median of one VM. */
#pragma once

#include "bench/report/printer.h"

/* For each probe, the dot plot and `x + *` table that kernel mails quote. */
void print_dot_plots(struct printer *out, const json_t *document);

/* A column of runs for each result, as `ministat -C COLUMN` reads them. */
format_writer write_ministat;
