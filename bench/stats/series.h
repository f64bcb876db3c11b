/* The figures of one measurement's runs, one for each fresh VM: what comparisons work from. */
#pragma once

#include "vmm/error.h"
#include "vmm/util.h"

struct series {
    double *values; /* ascending */
    size_t count;   /* at least 1 */
};

/* Takes a copy. No values, or one that is negative or not finite, is ERROR_INPUT. */
int series_init(struct series *series, const double *values, size_t count, struct error *error);
void series_free(struct series *series);

void series_shift(struct series *series, double offset); /* adds it to every value */

double series_median(const struct series *series);
double series_mean(const struct series *series);
double series_stddev(const struct series *series); /* over count - 1; 0 for a single run */
