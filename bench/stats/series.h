/* The figures of one measurement's runs, one for each fresh VM: what comparisons work from. */
#pragma once

#include "vmm/error.h"
#include "vmm/util.h"

/* It does not own its values. Fill them in, then call series_sort(). */
struct series {
    double *values; /* ascending, and each is_cost() */
    size_t count;   /* at least 1 for a test */
};

bool is_cost(double value); /* finite, and 0 or more */

void series_sort(struct series *series);

/* NAN if it is empty. */
double series_median(const struct series *series);
double series_mean(const struct series *series);
double series_stddev(const struct series *series); /* over count - 1; 0 for a single run */
