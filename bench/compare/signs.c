#include "bench/compare/signs.h"

#include <math.h>

/* Beta(2, 2) expects neither a landslide nor a near tie. Any value keeps the test valid. */
#define PRIOR 2.0

static double log_beta(double a, double b)
{
    int sign;
    return lgamma_r(a, &sign) + lgamma_r(b, &sign) - lgamma_r(a + b, &sign);
}

/*
 * The likelihood of the signs under a coin of unknown bias, over that under a fair coin, is a
 * martingale if the coin is fair. By Ville's inequality it ever reaches 1/p with probability p.
 */
double signs_p_value(size_t rounds, size_t fewer)
{
    if (2 * fewer >= rounds)
        return 1;
    double biased =
        log_beta((double)fewer + PRIOR, (double)(rounds - fewer) + PRIOR) - log_beta(PRIOR, PRIOR);
    return fmin(1, exp(-(double)rounds * M_LN2 - biased));
}

double signs_test(const struct series *ratios, double alpha, struct change *change)
{
    size_t count = ratios->count, outer = 0, up = 0, down = 0;
    while (signs_p_value(count, outer) <= alpha)
        outer++;
    change->estimate = 100 * (series_median(ratios) - 1);
    change->low = outer ? 100 * (ratios->values[outer - 1] - 1) : -100;
    change->high = outer ? 100 * (ratios->values[count - outer] - 1) : INFINITY;

    for (size_t i = 0; i < count; i++) {
        up += ratios->values[i] > 1;
        down += ratios->values[i] < 1;
    }
    return signs_p_value(count, count - max_u64(up, down)); /* ties count against a change */
}
