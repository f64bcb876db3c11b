#include "bench/compare/verdict.h"

#include <math.h>
#include <stdlib.h>

#include "bench/compare/signs.h"
#include "bench/compare/student.h"
#include "bench/document/allocate.h"

#define LEAST_STEPS 1.5 /* a change of one step may be rounding alone, so it must be nearer two */
#define NINE_IN_TEN 1.2816 /* the normal distribution's 90th percentile */
#define NEARLY_NORMAL 1000 /* degrees of freedom */
/* A few boots often understate their noise, and may have met none of a host's slow spells. */
#define NOISE_MARGIN 1.5
#define FEWEST_BOOTS_ADVISED 10
#define MAX_DRIFT 1.6 /* as a factor; with more allowed, a doubled time could pass for drift */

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

static double percent_of(double part, double whole)
{
    return part == 0 ? 0 : 100 * part / whole;
}

/* The end of the interval that is nearer to no change, or 0 if the interval holds that. */
static double near_end(struct change change)
{
    return fmax(change.low, 0) + fmin(change.high, 0);
}

/* Readers check a change against the two figures beside it, so the estimate must be theirs. */
static void estimate_from_medians(struct comparison *found, const struct series *before,
                                  const struct series *after)
{
    double base = series_median(before), estimate = percent_of(series_median(after) - base, base);
    struct change *change = &found->change;

    found->shown = near_end((struct change){.low = fmin(change->estimate, estimate),
                                            .high = fmax(change->estimate, estimate)});
    *change = (struct change){estimate, fmin(change->low, estimate), fmax(change->high, estimate)};
}

struct comparison test_runs(const struct series *before, const struct series *after, double alpha)
{
    struct comparison found = {
        DESIGN_RUNS, hodges_lehmann(before, after, alpha), .p_value = mann_whitney(before, after),
        .least_p = mann_whitney_floor(before->count, after->count), .noise = NAN};

    estimate_from_medians(&found, before, after);
    return found;
}

/*
 * Boots are not normal, since a host has slow spells, so the unpaired test gets only half of the
 * risk. It errs most when a side has one boot, which therefore shows only the gap to the nearest
 * other. The differences within pairs are symmetric whatever the noise, and need no such care.
 */
struct comparison test_boots(const struct series *before, const struct series *after,
                             const struct series *differences, double alpha)
{
    struct student test = differences ? student_paired(differences) : student_apart(before, after);
    double base = series_mean(before), shown = test.difference;
    double margin =
        test.degrees ? student_critical(test.degrees, alpha) * test.standard_error : INFINITY;

    if (before->count == 1 || after->count == 1)
        shown = fmax(0, after->values[0] - before->values[before->count - 1]) +
                fmin(0, after->values[after->count - 1] - before->values[0]);

    double p_value = student_p_value(test.degrees, shown, test.standard_error);

    return (struct comparison){
        DESIGN_BOOTS,
        {percent_of(test.difference, base), percent_of(test.difference - margin, base),
         percent_of(test.difference + margin, base)},
        .shown = percent_of(shown, base),
        .p_value = differences ? p_value : fmin(1, 2 * p_value),
        .least_p = before->count + after->count < MIN_BOOTS,
        .noise = percent_of(test.stddev, base),
    };
}

/* Rounds go on until there is a verdict, which would in the end catch any estimate past a limit. */
struct comparison test_rounds(const struct series *before, const struct series *after,
                              const struct series *ratios, double alpha)
{
    struct comparison found = {DESIGN_ROUNDS, .least_p = signs_p_value(ratios->count, 0),
                               .noise = NAN};

    found.p_value = signs_test(ratios, alpha, &found.change);
    estimate_from_medians(&found, before, after);
    found.shown = near_end(found.change);
    return found;
}

/* How far the slowest is above the fastest, as a share. */
static double spread(const struct series *series)
{
    return fmax(0, series->values[series->count - 1] / series->values[0] - 1);
}

/* A wide spread shows slow spells, whose depth a few runs understate; hence the square. */
void allow_for_drift(struct comparison *comparison, const struct series *before,
                     const struct series *after)
{
    double widest = fmax(spread(before), spread(after));
    double factor = fmin(1 + widest + widest * widest, MAX_DRIFT);
    double shown = 100 + comparison->shown;
    struct change *change = &comparison->change;

    comparison->drift = 100 * (factor - 1);
    comparison->shown =
        near_end((struct change){.low = shown / factor - 100, .high = shown * factor - 100});
    change->low = fmin(change->low, (100 + change->estimate) / factor - 100);
    change->high = fmax(change->high, (100 + change->estimate) * factor - 100);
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

/* How much worse the figure is shown to be, in percent. It is negative for a gain. */
static double worsening(const struct comparison *comparison)
{
    return comparison->higher_is_better ? -comparison->shown : comparison->shown;
}

static bool changed_by_more_than(const struct comparison *comparison, double change, double limit)
{
    if (comparison->design == DESIGN_ROUNDS)
        limit += comparison->step;
    return comparison->significant && change > limit && change > LEAST_STEPS * comparison->step;
}

void decide(struct comparison *comparison, const struct criteria *criteria)
{
    struct change *change = &comparison->change;
    double min_effect = criteria->min_effect;

    comparison->step = criteria->step;
    comparison->higher_is_better = criteria->higher_is_better;
    change->low = fmax(-100, change->low - criteria->step);
    change->high += criteria->step;
    comparison->verdict = VERDICT_INCONCLUSIVE;
    if (!is_significant(comparison->least_p, criteria)) {
        comparison->runs_needed = fewest_runs(comparison->design, criteria);
        return;
    }
    comparison->significant = is_significant(comparison->p_value, criteria);
    if (changed_by_more_than(comparison, worsening(comparison), min_effect))
        comparison->verdict = VERDICT_SLOWER;
    else if (changed_by_more_than(comparison, -worsening(comparison), min_effect))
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
                    double limit)
{
    double effect = 2 * limit - comparison->step;

    if (!isfinite(comparison->noise) || !(limit > comparison->step))
        return 0;

    double z = student_critical(NEARLY_NORMAL, criteria->alpha / 2 / (double)criteria->comparisons);
    double deviations = (z + NINE_IN_TEN) * NOISE_MARGIN * comparison->noise / effect;
    double boots = ceil(2 * deviations * deviations + z * z / 4);

    return max_u64(FEWEST_BOOTS_ADVISED, (size_t)fmin(boots, UINT32_MAX));
}

static int by_pointee(const void *left, const void *right)
{
    double a = **(double *const *)left, b = **(double *const *)right;
    return (a > b) - (a < b);
}

void holm_adjust(const double *p_values, size_t count, double *adjusted)
{
    double **order = allocate(count, sizeof(*order));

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
    double worst = comparison->higher_is_better ? -comparison->change.low : comparison->change.high;

    if (changed_by_more_than(comparison, worsening(comparison), limit))
        return GATE_FAIL;
    return !comparison->runs_needed && worst <= limit ? GATE_PASS : GATE_UNDECIDED;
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
