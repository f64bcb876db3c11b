/* Against published tables, brute force, ministat, and seeded simulations. */
#include <math.h>

#include "bench/compare/student.h"
#include "bench/compare/verdict.h"
#include "tests/support/test.h"

#define MAX_RUNS 80
#define assert_near(value, truth, tolerance) \
    assert_between(value, (truth) - (tolerance), (truth) + (tolerance))

/* Series live on the stack. */
static struct series *sorted(struct series *series)
{
    series_sort(series);
    return series;
}
#define SERIES(...) \
    sorted(&(struct series){(double[]){__VA_ARGS__}, COUNT_OF(((double[]){__VA_ARGS__}))})
#define BLANK(count) (&(struct series){(double[MAX_RUNS]){0}, count})

static struct series *ramp(struct series *series, double first, double step)
{
    for (size_t i = 0; i < series->count; i++)
        series->values[i] = first + step * (double)i;
    return series;
}

/* Skewed like timings, with a deviation near `spread` of the level, in ticks of the given length.
 */
static struct series *noisy(struct series *series, uint64_t *seed, double level, double spread,
                            double tick)
{
    for (size_t i = 0; i < series->count; i++) {
        double uniform = (double)(test_random(seed, 1000000) + 1) / 1e6;
        series->values[i] = tick * round(level * (1 - spread * log(uniform)) / tick);
    }
    return sorted(series);
}

static double p_of(const struct series *before, const struct series *after)
{
    return mann_whitney(before, after);
}

static struct comparison compare(const struct series *before, const struct series *after,
                                 size_t comparisons, double resolution)
{
    double step = resolution > 0 ? 100 * resolution / series_median(before) : 0;
    struct comparison comparison = test_runs(before, after, 0.05);
    decide(&comparison, &(struct criteria){0.05, comparisons, .min_effect = 3, .step = step});
    return comparison;
}

TEST(series_summaries)
{
    const struct series *series = SERIES(9, 2, 4, 4, 5, 4, 5, 7);
    assert_near(series_median(series), 4.5, 0);
    assert_near(series_median(SERIES(3, 1, 100)), 3, 0);
    assert_near(series_mean(series), 5, 1e-12);
    assert_near(series_stddev(series), sqrt(32.0 / 7), 1e-12);
    assert_near(series_stddev(SERIES(0.1, 0.1, 0.1)), 0, 0);
}

/* Runs that win exactly `u` pairs against the runs 1, 2, ... `other`. */
static struct series *winning(struct series *series, size_t other, size_t u)
{
    for (size_t i = 0; i < series->count; i++) {
        size_t wins = min_u64(u, other);
        series->values[i] = (double)wins + (double)(i + 1) / 100;
        u -= wins;
    }
    return sorted(series);
}

TEST(mann_whitney_matches_the_table_of_critical_values)
{
    const struct {
        size_t n, m, u;
        double alpha;
    } table[] = {
        {4, 4, 0, 0.05},   {5, 5, 2, 0.05},    {7, 7, 8, 0.05},    {3, 10, 3, 0.05},
        {8, 12, 22, 0.05}, {10, 10, 23, 0.05}, {15, 15, 64, 0.05}, {20, 20, 127, 0.05},
        {5, 5, 0, 0.01},   {7, 7, 4, 0.01},    {10, 10, 16, 0.01}, {20, 20, 105, 0.01},
    };
    for (size_t i = 0; i < COUNT_OF(table); i++) {
        size_t n = table[i].n, m = table[i].m, u = table[i].u;
        const struct series *other = ramp(BLANK(m), 1, 1);
        assert_true(p_of(winning(BLANK(n), m, u), other) <= table[i].alpha);
        assert_true(p_of(winning(BLANK(n), m, u + 1), other) > table[i].alpha);
    }
}

/* Tries every way to give a->count of the runs to `a`. */
static double p_by_brute_force(const struct series *a, const struct series *b)
{
    double all[MAX_RUNS], seen = 0, lower = 0, upper = 0, splits = 0;
    size_t total = a->count + b->count;
    memcpy(all, a->values, a->count * sizeof(double));
    memcpy(all + a->count, b->values, b->count * sizeof(double));
    for (unsigned split = 0; split < 1U << total; split++) {
        if ((size_t)__builtin_popcount(split) != a->count)
            continue;
        double u = 0;
        for (size_t i = 0; i < total; i++)
            for (size_t j = 0; j < total; j++)
                if ((split >> i & 1) && !(split >> j & 1))
                    u += (all[i] > all[j]) + (all[i] == all[j]) / 2.0;
        if (splits++ == 0)
            seen = u;
        lower += u <= seen;
        upper += u >= seen;
    }
    return fmin(1, 2 * fmin(lower, upper) / splits);
}

TEST(mann_whitney_is_exact_with_ties)
{
    uint64_t seed = 3;
    for (int trial = 0; trial < 200; trial++) {
        const struct series *a = noisy(BLANK(1 + test_random(&seed, 6)), &seed, 10, 0.15, 1);
        const struct series *b = noisy(BLANK(1 + test_random(&seed, 6)), &seed, 11, 0.1, 1);
        double truth = p_by_brute_force(a, b);
        assert_near(p_of(a, b), truth, 1e-12);
    }
}

TEST(mann_whitney_approximation_continues_the_exact_test)
{
    /* Both pairs lie two deviations apart: U is 960 of 2500, and 1002 of 2601. */
    assert_near(p_of(winning(BLANK(50), 50, 960), ramp(BLANK(50), 1, 1)), 0.0457, 0.0005);
    assert_near(p_of(winning(BLANK(51), 51, 1002), ramp(BLANK(51), 1, 1)), 0.0461, 0.0005);
    assert_near(p_of(ramp(BLANK(80), 5, 0), ramp(BLANK(80), 5, 0)), 1, 0);

    /* Two values only, 30:50 against 50:30, give z = 799.5 / 253.8; without ties it is 799.5 /
     * 293.0. */
    struct series *a = BLANK(80), *b = BLANK(80);
    for (size_t i = 0; i < 80; i++) {
        a->values[i] = i >= 30;
        b->values[i] = i >= 50;
    }
    assert_near(p_of(a, b), 0.00163, 0.00002);
}

TEST(hodges_lehmann_picks_the_tabled_ratios)
{
    /* For 5 runs against 5 the critical U is 2, so the bounds are the third ratio from each end. */
    const struct series *before = SERIES(100, 101, 103, 107, 115);
    const struct series *after = SERIES(120, 125, 131, 140, 900);
    struct change change = hodges_lehmann(before, after, 0.05);
    assert_near(change.low, 100 * (120.0 / 107 - 1), 1e-9);
    assert_near(change.estimate, 100 * (125.0 / 100 - 1), 1e-9);
    assert_near(change.high, 100 * (900.0 / 103 - 1), 1e-9);

    change = hodges_lehmann(SERIES(1, 2, 3), SERIES(4, 5, 6), 0.05);
    assert_true(change.low == -100 && isinf(change.high));
}

TEST(hodges_lehmann_interval_covers_the_truth)
{
    const size_t sizes[][2] = {{7, 7}, {5, 12}, {60, 60}};
    uint64_t seed = 4;
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        int covered = 0;
        for (int trial = 0; trial < 2000; trial++) {
            struct change change = compare(noisy(BLANK(sizes[i][0]), &seed, 1000, 0.1, 1e-3),
                                           noisy(BLANK(sizes[i][1]), &seed, 1100, 0.1, 1e-3), 1, 0)
                                       .change;
            covered += change.low <= 10 && change.high >= 10;
        }
        assert_between(covered, 1870, 1950);
    }
}

TEST(student_matches_the_t_table)
{
    const double table[][3] = {{1, 0.05, 12.706}, {2, 0.05, 4.303},  {5, 0.01, 4.032},
                               {12, 0.05, 2.179}, {30, 0.10, 1.697}, {120, 0.05, 1.980}};
    for (size_t i = 0; i < COUNT_OF(table); i++)
        assert_near(student_critical((size_t)table[i][0], table[i][1]), table[i][2], 0.0005);
}

TEST(student_matches_ministat)
{
    /* What `ministat -c 80` prints for these runs is quoted beside each check. */
    const struct series *before = SERIES(50, 200, 150, 400, 750, 400, 150);
    struct student test = student_apart(before, SERIES(150, 400, 720, 500, 930));
    double margin = student_critical(test.degrees, 0.2) * test.standard_error;
    assert_near(test.difference, 240, 1e-9); /* 240 +/- 212.215 */
    assert_near(margin, 212.215, 0.05);      /* its t has three decimals */
    assert_near(student_p_value(10, margin, test.standard_error), 0.2, 1e-9);
}

TEST(holm_adjusts_step_by_step)
{
    const double p_values[] = {0.01, 0.04, 0.03, 0.005}, expected[] = {0.03, 0.06, 0.06, 0.02};
    double adjusted[4];
    holm_adjust(p_values, 4, adjusted);
    size_t remaining = holm_remaining(adjusted, 4, 0.05);
    assert_int_equal(remaining, 2);
    for (size_t i = 0; i < 4; i++) {
        assert_near(adjusted[i], expected[i], 1e-12);
        assert_int_equal(p_values[i] * (double)remaining <= 0.05, adjusted[i] <= 0.05);
    }
    assert_int_equal(holm_remaining(adjusted, 4, 0.1), 1);
}

TEST(too_few_runs_decide_nothing)
{
    assert_int_equal(compare(SERIES(1), SERIES(2), 1, 0).runs_needed, 4);
    assert_int_equal(compare(SERIES(1), SERIES(2), 85, 0).runs_needed, 7);
    assert_int_equal(compare(SERIES(1), SERIES(2), 86, 0).runs_needed, 8);
    for (int level = 100; level <= 200; level += 100) {
        struct comparison few = compare(ramp(BLANK(5), 100, 0), ramp(BLANK(5), level, 0), 20, 0);
        assert_string_equal(verdict_name(few.verdict), "inconclusive");
        assert_int_equal(few.runs_needed, 6);
        assert_int_equal(gate_check(&few, 5), GATE_UNDECIDED);
    }
}

TEST(verdicts_and_gates)
{
    const struct {
        double before, after, scatter, resolution, limit;
        const char *verdict;
        enum gate gate;
    } cases[] = {
        {1000, 1000, 1, 0, 5, "same", GATE_PASS},
        {1000, 1100, 1, 0, 5, "slower", GATE_FAIL},
        {1000, 1100, 1, 0, 20, "slower", GATE_PASS},
        {1000, 900, 1, 0, 0, "faster", GATE_PASS},
        {1000, 1020, 1, 0, 1, "same", GATE_FAIL}, /* a limit below the minimum effect */
        {1000, 1000, 100, 0, 5, "inconclusive", GATE_UNDECIDED},
        {1000, 940, 20, 0, 5, "inconclusive", GATE_PASS},   /* perhaps faster, surely no slower */
        {48, 48, 0, 16, 5, "inconclusive", GATE_UNDECIDED}, /* a tick could hide 33% */
        {48, 64, 0, 16, 5, "inconclusive", GATE_UNDECIDED},
        {48, 80, 0, 16, 5, "slower", GATE_FAIL},
        {0, 0, 0, 0, 5, "same", GATE_PASS},
        {0, 0, 0, 16, 5, "inconclusive", GATE_UNDECIDED},
        {0, 10, 0, 0, 5, "slower", GATE_FAIL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct comparison result =
            compare(ramp(BLANK(7), cases[i].before, cases[i].scatter),
                    ramp(BLANK(7), cases[i].after, cases[i].scatter), 20, cases[i].resolution);
        assert_string_equal(verdict_name(result.verdict), cases[i].verdict);
        assert_int_equal(gate_check(&result, cases[i].limit), cases[i].gate);
    }
    const enum gate gates[] = {GATE_PASS, GATE_UNDECIDED, GATE_FAIL};
    for (size_t i = 0; i < COUNT_OF(gates); i++)
        for (size_t j = 0; j < COUNT_OF(gates); j++)
            assert_int_equal(gate_worse(gates[i], gates[j]), gates[max_u64(i, j)]);
}

/* Of 1,000 comparisons of 7 runs with 7. */
struct outcomes {
    int verdicts[VERDICT_SLOWER + 1];
    int passed; /* a gate at 5% */
};

static struct outcomes simulate(double factor, double spread, double tick, size_t comparisons)
{
    struct outcomes outcomes = {0};
    uint64_t seed = 5;
    for (int trial = 0; trial < 1000; trial++) {
        const struct series *before = noisy(BLANK(7), &seed, 1000, spread, tick);
        const struct series *after = noisy(BLANK(7), &seed, 1000 * factor, spread, tick);
        struct comparison result = compare(before, after, comparisons, tick);
        outcomes.verdicts[result.verdict]++;
        outcomes.passed += gate_check(&result, 5) == GATE_PASS;
    }
    return outcomes;
}

TEST(error_rates_hold_in_simulation)
{
    const double spreads[] = {0.01, 0.05, 0.3}, ticks[] = {0.001, 10, 200};
    for (size_t i = 0; i < COUNT_OF(spreads); i++)
        for (size_t j = 0; j < COUNT_OF(ticks); j++) {
            struct outcomes alike = simulate(1, spreads[i], ticks[j], 1);
            assert_between(alike.verdicts[VERDICT_FASTER] + alike.verdicts[VERDICT_SLOWER], 0, 50);
            struct outcomes slower = simulate(1.051, spreads[i], ticks[j], 1);
            assert_between(slower.passed, 0, 30);
            assert_between(slower.verdicts[VERDICT_SAME], 0, 30);
        }
    assert_between(simulate(1, 0.01, 0.001, 20).verdicts[VERDICT_SAME], 950, 1000);
    assert_between(simulate(1.1, 0.02, 0.001, 20).verdicts[VERDICT_SLOWER], 900, 1000);
}

TEST(more_runs_are_advised_only_where_they_can_help)
{
    const struct {
        double after, scatter, resolution;
        bool helps;
    } cases[] = {
        {760, 0, 40, false},                     /* a 25 MHz counter */
        {800, 0, 40, false}, {779, 0, 8, false}, /* 2.5% and a step of 1% lie on both sides of 3% */
        {760, 40, 8, true},  {760, 80, 40, true},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct comparison result =
            compare(ramp(BLANK(7), 760, cases[i].scatter),
                    ramp(BLANK(7), cases[i].after, cases[i].scatter), 1, cases[i].resolution);
        assert_int_equal(result.verdict, VERDICT_INCONCLUSIVE);
        assert_int_equal(more_runs_can_help(&result, 3), cases[i].helps);
    }
}
