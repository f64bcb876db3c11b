/* The pair matrix: results that have a `pair`, as a heat map for each probe. */
#pragma once

#include "bench/report/printer.h"

#define MATRIX_MAX_VCPUS 100

/* Whether a result is a cell of a heat map. */
bool result_in_matrix(const json_t *result);

/* `group` is one list of results_by_name(). Both print nothing if no result is a cell. */
void print_heat_map(struct printer *out, const json_t *group);
void print_heat_maps(struct printer *out, const json_t *document);
