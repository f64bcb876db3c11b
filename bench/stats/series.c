#include "bench/stats/series.h"

#include <math.h>
#include <stdlib.h>

static int ascending(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

int series_init(struct series *series, const double *values, size_t count, struct error *error)
{
    *series = (struct series){0};
    if (count == 0)
        return error_input(error, "there are no runs to work from");
    for (size_t i = 0; i < count; i++)
        if (!isfinite(values[i]) || values[i] < 0)
            return error_input(error, "run %zu is %g; it must be a finite number, 0 or more", i + 1,
                               values[i]);

    series->values = calloc(count, sizeof(double));
    if (!series->values)
        return error_no_memory(error);
    series->count = count;
    for (size_t i = 0; i < count; i++)
        series->values[i] = fabs(values[i]); /* -0 would turn a ratio negative */
    qsort(series->values, count, sizeof(double), ascending);
    return 0;
}

void series_free(struct series *series)
{
    free(series->values);
    *series = (struct series){0};
}

void series_shift(struct series *series, double offset)
{
    for (size_t i = 0; i < series->count; i++)
        series->values[i] += offset;
}

double series_median(const struct series *series)
{
    return series->values[(series->count - 1) / 2] / 2 + series->values[series->count / 2] / 2;
}

/* Summing from the least value makes the mean of equal runs exact, and their deviation 0. */
double series_mean(const struct series *series)
{
    double excess = 0;
    for (size_t i = 0; i < series->count; i++)
        excess += (series->values[i] - series->values[0]) / (double)series->count;
    return series->values[0] + excess;
}

double series_stddev(const struct series *series)
{
    double mean = series_mean(series), squares = 0;
    for (size_t i = 0; i < series->count; i++)
        squares += (series->values[i] - mean) * (series->values[i] - mean);
    return series->count < 2 ? 0 : sqrt(squares / (double)(series->count - 1));
}
