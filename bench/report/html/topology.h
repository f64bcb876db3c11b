/* The guests' topologies: which vCPU sends, which is a target, and on which host CPUs. */
#pragma once

#include "bench/report/printer.h"

void html_topologies(struct printer *out, const json_t *results);
