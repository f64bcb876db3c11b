/* How often the tests of boots and of rounds are wrong, in seeded simulations of a host. */
#include <math.h>

#include "bench/compare/signs.h"
#include "bench/compare/verdict.h"
#include "tests/support/test.h"

#define TRIALS 1000
#define MAX_FIGURES 200
#define STEP 0.8
#define SPELL_FACTOR 1.4

struct noise {
    double spread; /* of skewed noise, as a share of the level */
    double spells; /* the share of figures that a slow spell hits */
};

static const struct noise quiet = {0.015};
static const struct noise hosts[] = {{0.015},      {0.05},       {0.3},
                                     {0.015, 0.1}, {0.015, 0.5}, {0.05, 0.2}};

static double uniform(uint64_t *seed)
{
    return (double)(test_random(seed, 1000000) + 1) / 1e6;
}

static double figure(uint64_t *seed, struct noise noise, double level)
{
    double spell = uniform(seed) <= noise.spells ? SPELL_FACTOR : 1;
    return level * spell * (1 - noise.spread * log(uniform(seed)));
}

static struct series boots(uint64_t *seed, struct noise noise, double level, struct series series)
{
    for (size_t i = 0; i < series.count; i++)
        series.values[i] = figure(seed, noise, level);
    series_sort(&series);
    return series;
}

struct rates {
    int of[VERDICT_SLOWER + 1];
    int significant;
    size_t needed; /* boots or rounds, on average */
};

static int different(struct rates rates)
{
    return rates.of[VERDICT_FASTER] + rates.of[VERDICT_SLOWER];
}

static struct rates simulate_boots(struct noise noise, double factor, size_t before, size_t after)
{
    const struct criteria criteria = {0.05, 1, 5, STEP};
    struct rates rates = {0};
    uint64_t seed = 6;
    for (int trial = 0; trial < TRIALS; trial++) {
        double values[2][MAX_FIGURES];
        struct series old = boots(&seed, noise, 1, (struct series){values[0], before});
        struct series new = boots(&seed, noise, factor, (struct series){values[1], after});
        struct comparison found = test_boots(&old, &new, NULL, criteria.alpha);
        decide(&found, &criteria);
        rates.of[found.verdict]++;
        rates.significant += found.significant;
        rates.needed += trial < 20 ? boots_needed(&found, &criteria, 5) : 0;
    }
    rates.needed /= 20;
    return rates;
}

TEST(boots_keep_their_error_rates)
{
    for (size_t i = 0; i < COUNT_OF(hosts); i++) {
        assert_between(different(simulate_boots(hosts[i], 1, 5, 5)), 0, 50);
        assert_between(different(simulate_boots(hosts[i], 1, 10, 1)), 0, 50);
        assert_between(simulate_boots(hosts[i], 1.1, 5, 5).of[VERDICT_SAME], 0, 1);
    }
    assert_between(simulate_boots(quiet, 1.1, 5, 5).of[VERDICT_SLOWER], 950, TRIALS);
    assert_between(simulate_boots(quiet, 1.15, 10, 1).of[VERDICT_SLOWER], 950, TRIALS);
    assert_between(simulate_boots(quiet, 1, 5, 5).of[VERDICT_SAME], 850, TRIALS);
    assert_int_equal(simulate_boots(quiet, 2, 4, 1).of[VERDICT_INCONCLUSIVE], TRIALS);
}

TEST(the_advised_boots_find_twice_the_limit)
{
    for (size_t i = 0; i < COUNT_OF(hosts); i++) {
        size_t needed = min_u64(simulate_boots(hosts[i], 1, 5, 5).needed, MAX_FIGURES);

        if (needed < MAX_FIGURES)
            assert_between(simulate_boots(hosts[i], 1.1, needed, needed).of[VERDICT_SLOWER], 900,
                           TRIALS);
    }
    assert_between(simulate_boots((struct noise){0.05}, 1, 5, 5).needed, 10, 25);
}

static void insert(struct series *series, double value)
{
    size_t place = series->count++;

    for (; place && series->values[place - 1] > value; place--)
        series->values[place] = series->values[place - 1];
    series->values[place] = value;
}

/* Looks after every round, and stops at the first verdict. */
static struct rates simulate_rounds(struct noise noise, double factor, double min_effect)
{
    const struct criteria criteria = {0.05, 1, min_effect, min_effect ? STEP : 0};
    struct rates rates = {0};
    uint64_t seed = 7;
    for (int trial = 0; trial < TRIALS / 4; trial++) {
        struct series ratios = {(double[MAX_FIGURES]){0}}, old = {(double[MAX_FIGURES]){0}};
        struct series new = {(double[MAX_FIGURES]){0}};
        struct comparison found = {0};

        while (ratios.count < MAX_FIGURES && found.verdict == VERDICT_INCONCLUSIVE) {
            double before = figure(&seed, noise, 1), after = figure(&seed, noise, factor);

            insert(&old, before);
            insert(&new, after);
            insert(&ratios, after / before);
            found = test_rounds(&old, &new, &ratios, criteria.alpha);
            decide(&found, &criteria);
        }
        rates.of[found.verdict] += 4;
        rates.needed += ratios.count;
    }
    rates.needed /= TRIALS / 4;
    return rates;
}

TEST(rounds_keep_their_error_rates_under_repeated_looks)
{
    assert_between(different(simulate_rounds(quiet, 1, 0)), 1, 50);
    assert_between(different(simulate_rounds((struct noise){0.05, 0.2}, 1, 2)), 0, 50);
    assert_between(simulate_rounds(quiet, 1, 2).of[VERDICT_SAME], 950, TRIALS);
    assert_between(simulate_rounds(quiet, 1.015, 2).of[VERDICT_SLOWER], 0, 50);
    assert_between(simulate_rounds(quiet, 1.02, 2).of[VERDICT_SLOWER], 0, 50);

    struct rates slower = simulate_rounds(quiet, 1.05, 2);
    assert_between(slower.of[VERDICT_SLOWER], 990, TRIALS);
    assert_between(slower.needed, 9, 30);
}

TEST(signs_match_the_closed_form)
{
    /* With none against, the likelihood ratio is 6 x 2^n / ((n + 2)(n + 3)). */
    assert_between(1 / signs_p_value(10, 0) / (6 * 1024.0 / (12 * 13)), 0.999999, 1.000001);
    assert_true(signs_p_value(10, 5) == 1);

    struct series ratios = {(double[]){1.01, 1.02, 1.03, 1.04, 1.05, 1.07, 1.08, 1.1, 1.2, 2}, 10};
    struct change change;
    assert_true(signs_test(&ratios, 0.05, &change) == signs_p_value(10, 0));
    assert_between(change.low, 0.999, 1.001);
    assert_between(change.estimate, 5.999, 6.001);
    assert_between(change.high, 99.999, 100.001);
    ratios.values[0] = 1;
    assert_true(signs_test(&ratios, 0.05, &change) == signs_p_value(10, 1));
}
