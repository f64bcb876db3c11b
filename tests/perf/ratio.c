/*
 * The ratio of two programs that were measured in turns, by the method of `sweep --decide`.
 * Reads a line "OURS THEIRS" for each round. Prints the median ratio and its 95% interval.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "bench/stats/signs.h"
#include "bench/stats/verdict.h"

#define MAX_ROUNDS 10000

int main(void)
{
    static double values[MAX_ROUNDS];
    struct series ratios;
    struct change change;
    struct error error;
    size_t count = 0;
    char line[256], *rest;

    while (count < MAX_ROUNDS && fgets(line, sizeof(line), stdin)) {
        double ours = strtod(line, &rest);

        values[count++] = ours / strtod(rest, NULL);
    }
    if (series_init(&ratios, values, count, &error) < 0)
        errx(EXIT_FAILURE, "%s", error.message);
    signs_test(&ratios, DEFAULT_ALPHA, &change);
    printf("%.4f %.4f %.4f\n", 1 + change.estimate / 100, 1 + change.low / 100,
           1 + change.high / 100);
    series_free(&ratios);
    return 0;
}
