/*
 * The sign test on paired runs, in a form that stays valid however often it is looked at while the
 * pairs accumulate. It assumes nothing about the noise, and drift that hits both runs cancels.
 */
#pragma once

#include "bench/compare/ranks.h"

/* The p-value of `rounds` pairs of which just `fewer` went one way. Two-sided. */
double signs_p_value(size_t rounds, size_t fewer);

/*
 * `ratios` has each round's run after over its run before. The estimate is their median. With
 * probability 1 - alpha, the interval holds the true median after every round. Returns the p-value.
 */
double signs_test(const struct series *ratios, double alpha, struct change *change);
