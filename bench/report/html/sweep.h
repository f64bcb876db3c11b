/* A sweep in HTML. `group` is one list of results_by_name(). */
#pragma once

#include "bench/report/printer.h"

/* Whether two or more of the results are points of a sweep. */
bool is_sweep(const json_t *group);

/* The medians, as lines over the setting that takes the most values. */
void html_sweep_chart(struct printer *out, const json_t *group);
/* The runs of each point. Prints nothing unless it is a sweep. */
void html_sweep_runs(struct printer *out, const json_t *group);
