#include "bench/compare/ranks.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "bench/document/allocate.h"

/*
 * How U falls when the series are alike: `chosen` of the `total` ranks go to one series, at random.
 * Ranks and U are doubled throughout, since ties make halves.
 */
struct chance {
    size_t chosen, total;
    double ties;  /* the sum of t^3 - t over groups of t equal runs */
    double *ways; /* to reach each doubled U, or NULL for the normal approximation */
};

static uint64_t pair_count(const struct chance *chance)
{
    return (uint64_t)chance->chosen * (chance->total - chance->chosen);
}

/*
 * Counts the ways to reach each rank sum with each number of ranks, taking in one rank at a time.
 * `ranks` is NULL if there are no ties. The caller frees chance->ways.
 */
static void enumerate(struct chance *chance, const size_t *ranks)
{
    size_t chosen = chance->chosen, width = 2 * chosen * chance->total + 1;

    if ((uint64_t)chosen * chance->total > RANKS_EXACT_LIMIT)
        return;

    double *ways = allocate((chosen + 1) * width, sizeof(double));
    ways[0] = 1;
    for (size_t i = 0; i < chance->total; i++) {
        size_t rank = ranks ? ranks[i] : 2 * (i + 1);

        for (size_t taken = min_u64(i + 1, chosen); taken > 0; taken--)
            for (size_t sum = rank; sum <= taken * rank; sum++)
                ways[taken * width + sum] += ways[(taken - 1) * width + sum - rank];
    }

    /* U is the rank sum less its least value. */
    chance->ways = memmove(ways, &ways[chosen * width + chosen * (chosen + 1)],
                           (2 * pair_count(chance) + 1) * sizeof(double));
}

/* The probability of a doubled U within `depth` of its least value, or else of its greatest. */
static double tail(const struct chance *chance, uint64_t depth, bool lower)
{
    double total = (double)chance->total, pairs = (double)pair_count(chance), within = 0, all = 0;

    for (uint64_t u = 0, most = 2 * pair_count(chance); chance->ways && u <= most; u++) {
        all += chance->ways[lower ? u : most - u];
        within = u <= depth ? all : within;
    }
    if (chance->ways)
        return within / all;

    double variance = pairs / 12 * (total + 1 - chance->ties / (total * (total - 1)));
    double below_mean = (pairs - (double)depth - 1) / 2; /* less the continuity correction */
    return variance > 0 ? erfc(below_mean / sqrt(2 * variance)) / 2 : 1;
}

static size_t count_equal(const struct series *series, size_t from, double value)
{
    size_t end = from;
    while (end < series->count && series->values[end] == value)
        end++;
    return end - from;
}

/* Fills ranks[] and chance->ties. Returns doubled U: 2 for each pair that `a` wins, 1 for a draw.
 */
static uint64_t rank_together(const struct series *a, const struct series *b, size_t *ranks,
                              struct chance *chance)
{
    uint64_t doubled_u = 0;
    for (size_t i = 0, j = 0; i + j < chance->total;) {
        double value =
            fmin(i < a->count ? a->values[i] : INFINITY, j < b->count ? b->values[j] : INFINITY);
        size_t in_a = count_equal(a, i, value), in_b = count_equal(b, j, value);
        size_t tied = in_a + in_b;
        for (size_t k = 0; k < tied; k++)
            ranks[i + j + k] = 2 * (i + j) + tied + 1;
        chance->ties += pow((double)tied, 3) - (double)tied;
        doubled_u += (uint64_t)in_a * (2 * j + in_b);
        i += in_a;
        j += in_b;
    }
    return doubled_u;
}

double mann_whitney(const struct series *before, const struct series *after)
{
    const struct series *shorter = before->count <= after->count ? before : after;
    const struct series *longer = before->count <= after->count ? after : before;
    struct chance chance = {.chosen = shorter->count, .total = before->count + after->count};
    size_t *ranks = allocate(chance.total, sizeof(*ranks));

    uint64_t doubled_u = rank_together(shorter, longer, ranks, &chance);

    enumerate(&chance, ranks);
    /* Ties make the two tails unlike. */
    double lower = tail(&chance, doubled_u, true);
    double upper = tail(&chance, 2 * pair_count(&chance) - doubled_u, false);

    /* With heavy ties the approximation can claim more than any split of the runs could show. */
    double p_value = fmax(fmin(1, 2 * fmin(lower, upper)),
                          chance.ways ? 0 : mann_whitney_floor(before->count, after->count));
    free(chance.ways);
    free(ranks);
    return p_value;
}

double mann_whitney_floor(size_t before_count, size_t after_count)
{
    double p_value = 2; /* over the binomial coefficient */
    for (size_t i = 1; i <= before_count; i++)
        p_value *= (double)i / (double)(after_count + i);
    return fmin(1, p_value);
}

static double ratio(double after, double before)
{
    return after == before ? 1 : before == 0 ? INFINITY : after / before;
}

static uint64_t ratios_up_to(const struct series *before, const struct series *after, double limit)
{
    uint64_t count = 0;
    for (size_t i = 0, j = 0; i < before->count; i++) {
        while (j < after->count && ratio(after->values[j], before->values[i]) <= limit)
            j++;
        count += j;
    }
    return count;
}

/*
 * The nth smallest ratio, from 1, without storing them all: doubles that are not negative sort as
 * their bit patterns do, so bisect those.
 */
static double nth_ratio(const struct series *before, const struct series *after, uint64_t nth)
{
    union {
        double value;
        uint64_t bits;
    } low = {0}, high = {INFINITY}, middle;
    while (low.bits < high.bits) {
        middle.bits = (low.bits + high.bits) / 2;
        if (ratios_up_to(before, after, middle.value) >= nth)
            high = middle;
        else
            low.bits = middle.bits + 1;
    }
    return low.value;
}

/* How many values of U, from 0 up, are significant without ties. Ties only widen the coverage. */
static uint64_t count_significant(const struct chance *chance, double alpha)
{
    uint64_t low = 0, high = (pair_count(chance) + 1) / 2;

    while (low < high) {
        uint64_t u = (low + high) / 2;

        if (2 * tail(chance, 2 * u, true) <= alpha)
            low = u + 1;
        else
            high = u;
    }
    return low;
}

static double percent(double factor)
{
    return 100 * (factor - 1);
}

struct change hodges_lehmann(const struct series *before, const struct series *after, double alpha)
{
    struct chance chance = {.chosen = min_u64(before->count, after->count),
                            .total = before->count + after->count};
    enumerate(&chance, NULL);

    uint64_t pairs = pair_count(&chance), outer = count_significant(&chance, alpha);
    free(chance.ways);

    /* The geometric mean of the middle two, so that swapping the series inverts the factor. */
    double below = nth_ratio(before, after, (pairs + 1) / 2);
    double above = nth_ratio(before, after, pairs / 2 + 1);
    return (struct change){percent(below == 0 && isinf(above) ? 1 : sqrt(below * above)),
                           percent(outer ? nth_ratio(before, after, outer) : 0),
                           percent(outer ? nth_ratio(before, after, pairs + 1 - outer) : INFINITY)};
}
