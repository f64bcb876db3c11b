#include "bench/stats/verdict.h"

#include <math.h>
#include <stdlib.h>

#include "bench/stats/signs.h"
#include "bench/stats/student.h"

#define LEAST_STEPS 1.5 /* a change of one step may be rounding alone, so it must be nearer two */
#define NINE_IN_TEN 1.2816 /* the normal distribution's 90th percentile */
#define NEARLY_NORMAL 1000 /* degrees of freedom */

const char *verdict_name(enum change_verdict verdict)
{
    static const char *const names[] = {
        [VERDICT_INCONCLUSIVE] = "inconclusive",
        [VERDICT_SAME] = "same",
        [VERDICT_FASTER] = "faster",
        [VERDICT_SLOWER] = "slower",
    };
    return names[verdict];
}

int test_runs(const struct series *before, const struct series *after, double alpha,
              struct comparison *comparison, struct error *error)
{
    *comparison = (struct comparison){
        DESIGN_RUNS, .least_p = mann_whitney_floor(before->count, after->count), .noise = NAN};
    TRY(mann_whitney(before, after, &comparison->p_value, error));
    TRY(hodges_lehmann(before, after, alpha, &comparison->change, error));
    comparison->shown = comparison->change.estimate;
    return 0;
}

static double percent_of(double part, double whole)
{
    return part == 0 ? 0 : 100 * part / whole;
}

/*
 * Boots are not normal, since a host has slow spells, so the t test gets only half of the risk. It
 * errs most when a side has one boot, which therefore shows only the gap to the nearest other.
 */
struct comparison test_boots(const struct series *before, const struct series *after, double alpha)
{
    struct student test = student_test(before, after, alpha);
    double base = series_mean(before), shown = test.difference;
    size_t boots = before->count + after->count;

    if (before->count == 1 || after->count == 1)
        shown = fmax(0, after->values[0] - before->values[before->count - 1]) +
                fmin(0, after->values[after->count - 1] - before->values[0]);
    return (struct comparison){
        DESIGN_BOOTS,
        {percent_of(test.difference, base), percent_of(test.difference - test.margin, base),
         percent_of(test.difference + test.margin, base)},
        .shown = percent_of(shown, base),
        .p_value = fmin(1, 2 * student_p_value(boots - 2, shown, test.standard_error)),
        .least_p = boots < MIN_BOOTS,
        .noise = percent_of(test.pooled_stddev, base),
    };
}

struct comparison test_rounds(const struct series *ratios, double alpha)
{
    struct comparison found = {DESIGN_ROUNDS, .least_p = signs_p_value(ratios->count, 0),
                               .noise = NAN};
    found.p_value = signs_test(ratios, alpha, &found.change);
    found.shown = found.change.estimate;
    return found;
}

static bool is_significant(double p_value, const struct criteria *criteria)
{
    return p_value * (double)criteria->comparisons <= criteria->alpha;
}

static size_t fewest_runs(enum design design, const struct criteria *criteria)
{
    size_t runs = 1;
    if (design == DESIGN_BOOTS)
        return MIN_BOOTS / 2;
    while (!is_significant(
        design == DESIGN_RUNS ? mann_whitney_floor(runs, runs) : signs_p_value(runs, 0), criteria))
        runs++;
    return runs;
}

static bool changed_by_more_than(const struct comparison *comparison, double change, double limit)
{
    return comparison->significant && change > limit && change > LEAST_STEPS * comparison->step;
}

void decide(struct comparison *comparison, const struct criteria *criteria)
{
    struct change *change = &comparison->change;
    double min_effect = criteria->min_effect;

    comparison->step = criteria->step;
    change->low = fmax(-100, change->low - criteria->step);
    change->high += criteria->step;
    comparison->verdict = VERDICT_INCONCLUSIVE;
    if (!is_significant(comparison->least_p, criteria)) {
        comparison->runs_needed = fewest_runs(comparison->design, criteria);
        return;
    }
    comparison->significant = is_significant(comparison->p_value, criteria);
    if (changed_by_more_than(comparison, comparison->shown, min_effect))
        comparison->verdict = VERDICT_SLOWER;
    else if (changed_by_more_than(comparison, -comparison->shown, min_effect))
        comparison->verdict = VERDICT_FASTER;
    else if (change->low >= -min_effect && change->high <= min_effect)
        comparison->verdict = VERDICT_SAME;
}

bool more_runs_can_help(const struct comparison *comparison, double limit)
{
    double step = comparison->step;
    double low = comparison->change.low + step, high = comparison->change.high - step;
    double nearest = fmax(0, fmax(low, -high)), farthest = fmax(-low, high);
    return nearest + step <= limit || farthest > fmax(limit, LEAST_STEPS * step);
}

/* The usual formula for two means, with Guenther's term for the t distribution's wider tails. */
size_t boots_needed(const struct comparison *comparison, const struct criteria *criteria,
                    double effect)
{
    if (!isfinite(comparison->noise) || effect <= comparison->step)
        return 0;
    double z = student_critical(NEARLY_NORMAL, criteria->alpha / 2 / (double)criteria->comparisons);
    double deviations = (z + NINE_IN_TEN) * comparison->noise / (effect - comparison->step);
    double boots = ceil(2 * deviations * deviations + z * z / 4);
    return max_u64(MIN_BOOTS / 2, (size_t)fmin(boots, UINT32_MAX));
}

static int by_pointee(const void *left, const void *right)
{
    double a = **(double *const *)left, b = **(double *const *)right;
    return (a > b) - (a < b);
}

int holm_adjust(const double *p_values, size_t count, double *adjusted, struct error *error)
{
    if (count == 0)
        return 0;
    double **order = calloc(count, sizeof(*order));
    if (!order)
        return error_no_memory(error);
    for (size_t i = 0; i < count; i++) {
        adjusted[i] = p_values[i];
        order[i] = &adjusted[i];
    }
    qsort(order, count, sizeof(*order), by_pointee);
    /* Each is charged for those not yet found significant, and cannot overtake a smaller one. */
    double highest = 0;
    for (size_t i = 0; i < count; i++) {
        highest = fmax(highest, *order[i] * (double)(count - i));
        *order[i] = fmin(1, highest);
    }
    free(order);
    return 0;
}

size_t holm_remaining(const double *adjusted, size_t count, double alpha)
{
    size_t remaining = 0;
    for (size_t i = 0; i < count; i++)
        remaining += adjusted[i] > alpha;
    return max_u64(remaining, 1);
}

enum gate gate_check(const struct comparison *comparison, double limit)
{
    if (changed_by_more_than(comparison, comparison->shown, limit))
        return GATE_FAIL;
    return !comparison->runs_needed && comparison->change.high <= limit ? GATE_PASS
                                                                        : GATE_UNDECIDED;
}

enum gate gate_worse(enum gate a, enum gate b)
{
    return a == GATE_FAIL || b == GATE_PASS ? a : b;
}

const char *gate_name(enum gate gate)
{
    static const char *const names[] = {
        [GATE_UNDECIDED] = "undecided", [GATE_PASS] = "pass", [GATE_FAIL] = "fail"};
    return names[gate];
}
