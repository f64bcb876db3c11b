#include "bench/stats/verdict.h"

#include <math.h>
#include <stdlib.h>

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

static bool is_significant(double p_value, double alpha, size_t comparisons)
{
    return p_value * (double)comparisons <= alpha;
}

size_t runs_needed(double alpha, size_t comparisons)
{
    size_t runs = 1;
    while (alpha > 0 && !is_significant(mann_whitney_floor(runs, runs), alpha, comparisons))
        runs++;
    return runs;
}

/* A change of one step may be rounding alone, so it must be nearer two. */
static bool changed_by_more_than(const struct comparison *comparison, double change, double limit)
{
    return comparison->significant && change > limit && change > 1.5 * comparison->step;
}

static enum change_verdict decide(const struct comparison *comparison, double min_effect)
{
    const struct change *change = &comparison->change;
    if (comparison->runs_needed)
        return VERDICT_INCONCLUSIVE;
    if (changed_by_more_than(comparison, change->estimate, min_effect))
        return VERDICT_SLOWER;
    if (changed_by_more_than(comparison, -change->estimate, min_effect))
        return VERDICT_FASTER;
    if (change->low >= -min_effect && change->high <= min_effect)
        return VERDICT_SAME;
    return VERDICT_INCONCLUSIVE;
}

int compare_series(const struct series *before, const struct series *after,
                   const struct criteria *criteria, struct comparison *comparison,
                   struct error *error)
{
    double alpha = criteria->alpha;
    size_t comparisons = criteria->comparisons;
    *comparison = (struct comparison){0};
    if (!(alpha > 0 && alpha < 1))
        return error_input(error, "alpha is %g; it must lie between 0 and 1, such as 0.05", alpha);
    if (comparisons == 0 || !(criteria->min_effect >= 0 && criteria->resolution >= 0))
        return error_input(error, "there must be a comparison, and its minimum effect and "
                                  "resolution must be 0 or more");

    struct change *change = &comparison->change;
    TRY(mann_whitney(before, after, &comparison->p_value, error));
    TRY(hodges_lehmann(before, after, alpha, change, error));
    if (criteria->resolution > 0)
        comparison->step = 100 * criteria->resolution / series_median(before);
    change->low = fmax(-100, change->low - comparison->step);
    change->high += comparison->step;

    if (is_significant(mann_whitney_floor(before->count, after->count), alpha, comparisons))
        comparison->significant = is_significant(comparison->p_value, alpha, comparisons);
    else
        comparison->runs_needed = runs_needed(alpha, comparisons);
    comparison->verdict = decide(comparison, criteria->min_effect);
    return 0;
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
    if (changed_by_more_than(comparison, comparison->change.estimate, limit))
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
