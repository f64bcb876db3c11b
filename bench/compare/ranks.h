/*
 * Whether two series differ, and by how much, from the order of their runs alone. Nothing is
 * assumed about the shape of the noise, and one wild run moves little. Runs must be independent.
 *
 * Both functions are exact while (the shorter count) x (both counts) is at most RANKS_EXACT_LIMIT:
 * up to 50 runs against 50, or 7 against 707. Past that they use the normal approximation.
 */
#pragma once

#include "bench/stats/series.h"

#define RANKS_EXACT_LIMIT 5000

/*
 * The Mann-Whitney U test: were both series alike, how often would chance split their runs this
 * unevenly? Two-sided, as twice the smaller tail. Tied runs share their mean rank, and the
 * distribution is that of the ranks as they are, so that a coarse counter cannot fake significance.
 */
double mann_whitney(const struct series *before, const struct series *after);

/* The least p-value that series of these lengths can give: that of no overlap at all. */
double mann_whitney_floor(size_t before_count, size_t after_count);

/* In percent of `before`. A rise from 0 is infinite, which JSON cannot hold. */
struct change {
    double estimate;
    double low, high; /* -100 and infinity when the runs are too few to bound it */
};

/*
 * The Hodges-Lehmann estimate: the median ratio over every pair of an `after` and a `before` run.
 * The interval holds the true factor with probability 1 - alpha or more.
 */
struct change hodges_lehmann(const struct series *before, const struct series *after, double alpha);
