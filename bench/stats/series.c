#include "bench/stats/series.h"

#include <math.h>
#include <stdlib.h>

static int ascending(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

bool is_cost(double value)
{
    return isfinite(value) && value >= 0;
}

void series_sort(struct series *series)
{
    for (size_t i = 0; i < series->count; i++)
        series->values[i] += 0.0; /* -0 becomes 0; it would turn a ratio negative */
    if (series->count)
        qsort(series->values, series->count, sizeof(double), ascending);
}

double series_median(const struct series *series)
{
    if (!series->count)
        return NAN;
    return series->values[(series->count - 1) / 2] / 2 + series->values[series->count / 2] / 2;
}

/* Summing from the least value makes the mean of equal runs exact, and their deviation 0. */
double series_mean(const struct series *series)
{
    double excess = 0;
    for (size_t i = 0; i < series->count; i++)
        excess += (series->values[i] - series->values[0]) / (double)series->count;
    return series->count ? series->values[0] + excess : NAN;
}

double series_stddev(const struct series *series)
{
    double mean = series_mean(series), squares = 0;
    for (size_t i = 0; i < series->count; i++)
        squares += (series->values[i] - mean) * (series->values[i] - mean);
    return series->count < 2 ? 0 : sqrt(squares / (double)(series->count - 1));
}
