/*
 * The ratio of two programs that were measured in turns, by the method of `sweep --decide`.
 * Reads a line "OURS THEIRS" for each round. Prints the median ratio and its 95% interval.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "bench/compare/signs.h"
#include "bench/compare/verdict.h"

#define MAX_ROUNDS 10000

int main(void)
{
    static double values[MAX_ROUNDS];
    struct series ratios = {values};
    struct change change;
    char line[256], *rest;

    while (ratios.count < MAX_ROUNDS && fgets(line, sizeof(line), stdin)) {
        double ours = strtod(line, &rest);

        values[ratios.count] = ours / strtod(rest, NULL);
        if (!is_cost(values[ratios.count++]))
            errx(EXIT_FAILURE, "round %zu has no finite ratio of 0 or more", ratios.count);
    }
    if (!ratios.count)
        errx(EXIT_FAILURE, "there are no rounds to work from");
    series_sort(&ratios);
    signs_test(&ratios, DEFAULT_ALPHA, &change);
    printf("%.4f %.4f %.4f\n", 1 + change.estimate / 100, 1 + change.low / 100,
           1 + change.high / 100);
    return 0;
}
