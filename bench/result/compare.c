#include "bench/result/compare.h"

#include <float.h>

#include "bench/stats/histogram.h"

#define BUCKET_WIDTH (1.0 / (1 << HISTOGRAM_OCTAVE_BITS)) /* as a share of the value, at most */
#define HALF_AN_EXIT 0.5
#define CLEARLY_MORE 1.25 /* where exits are many, their number wavers by more than half of one */

const char *const compare_metric_names[] = {"p50", "p99", "mean", "exits", "cpu", NULL};

/* NAN where unknown. Older files have only the p50 of each run. */
static double run_figure(const json_t *result, enum compare_metric metric, size_t run)
{
    const json_t *list = json_at(result, "runs");

    if (metric == COMPARE_TIME_PER_OP)
        return NS_PER_S /
               figure_at(json_array_get(json_at(result, "crowd"), run), "ops_per_second");
    if (metric != COMPARE_P50)
        list = json_at(json_at(result, "run_figures"), compare_metric_names[metric]);
    return figure_of(json_array_get(list, run));
}

/* Whether the result has runs, and every one has the figure. */
static bool has_run_figures(const json_t *result, enum compare_metric metric)
{
    size_t count = result_run_count(result);

    for (size_t run = 0; run < count; run++)
        if (!is_cost(run_figure(result, metric, run)))
            return false;
    return count > 0;
}

static double cpu_per_op(const json_t *result)
{
    const json_t *vcpus = json_object_get(result, "vcpus");
    double total = json_array_size(vcpus) ? 0 : NAN;

    each_item(vcpus, i, vcpu)
        total += figure_at(vcpu, "cpu_ns");
    return total / figure_at(result, "operations");
}

/* The figure of all runs together; NAN where unknown. */
static double total_figure(const json_t *result, enum compare_metric metric)
{
    if (!result_ok(result) || metric == COMPARE_TIME_PER_OP)
        return NAN;
    if (metric == COMPARE_EXITS)
        return figure_at(result, "metrics/exits_per_op");
    return metric == COMPARE_CPU ? cpu_per_op(result)
                                 : figure_at(result, compare_metric_names[metric]);
}

const json_t *side_result(const struct pair_side *side, size_t boot)
{
    if (json_is_array(side->result))
        return json_array_get(side->result, boot);
    return boot ? NULL : side->result;
}

/* Some counters advance by many ticks at a time. */
double counter_resolution_ns(const json_t *host)
{
    double hz = json_number_at(host, "counter_hz");

    return fmax(hz > 0 ? NS_PER_S / hz : 0, json_number_at(host, "counter_resolution_ns"));
}

/* Notes what a side's results say besides the metric. False if one lacks the metric. */
static bool describe_side(struct result_pair *pair, struct pair_side *side,
                          enum compare_metric metric)
{
    const json_t *result;
    bool measured = true;
    size_t boots = 0;

    *side = (struct pair_side){side->result, .median = NAN, .proof = PROOF_OK};
    for (; (result = side_result(side, boots)); boots++) {
        enum proof proof = proof_of(result);

        pair->proof_changed |= proof != proof_of(side_result(&pair->before, 0));
        side->proof = proof_weaker(side->proof, proof);
        side->runs += result_run_count(result);
        side->exits += total_figure(result, COMPARE_EXITS);
        if (has_run_figures(result, metric))
            continue;
        pair->from_totals = true;
        measured &= metric != COMPARE_P50 && is_cost(total_figure(result, metric));
    }
    side->exits = boots ? side->exits / (double)boots : NAN;
    return boots && measured;
}

static struct series read_runs(struct scratch *scratch, const json_t *result,
                               enum compare_metric metric, bool from_totals)
{
    double total = total_figure(result, metric);
    bool as_total = (from_totals || !has_run_figures(result, metric)) && is_cost(total);
    struct series runs = scratch_series(scratch, as_total ? 1 : result_run_count(result));

    for (size_t run = 0; run < runs.count; run++)
        runs.values[run] = as_total ? total : run_figure(result, metric, run);
    series_sort(&runs);
    return runs;
}

/* The figures of a side's runs, or the median of each of its boots. */
static struct series read_side(struct scratch *scratch, struct pair_side *side,
                               enum compare_metric metric, bool from_totals)
{
    struct series boots = scratch_series(scratch, json_array_size(side->result)), runs;

    if (!boots.count) {
        runs = read_runs(scratch, side->result, metric, from_totals);
        side->median = series_median(&runs);
        return runs;
    }
    for (size_t boot = 0; boot < boots.count; boot++) {
        runs = read_runs(scratch, side_result(side, boot), metric, from_totals);
        boots.values[boot] = series_median(&runs);
    }
    series_sort(&boots);
    side->median = series_mean(&boots);
    return boots;
}

/* The nth run of each side is from the nth round. */
static struct series read_ratios(struct scratch *scratch, const struct result_pair *pair,
                                 enum compare_metric metric, double offset)
{
    struct series ratios = scratch_series(scratch, min_u64(pair->before.runs, pair->after.runs));

    for (size_t round = 0; round < ratios.count; round++) {
        double before = run_figure(pair->before.result, metric, round) + offset;
        double after = run_figure(pair->after.result, metric, round) + offset;

        ratios.values[round] = after == before ? 1 : fmin(after / before, DBL_MAX);
    }
    series_sort(&ratios);
    return ratios;
}

static int test_pair(struct scratch *scratch, struct result_pair *pair,
                     const struct standard *standard, struct error *error)
{
    struct series before = read_side(scratch, &pair->before, standard->metric, pair->from_totals);
    struct series after = read_side(scratch, &pair->after, standard->metric, pair->from_totals);
    bool by_round = standard->design == DESIGN_ROUNDS && !pair->from_totals;

    /* Below one exit, a change is taken as a share of one: stray interrupts are not +100%. */
    double offset = standard->metric == COMPARE_EXITS ? fmax(0, 1 - pair->before.median) : 0;
    series_shift(&before, offset);
    series_shift(&after, offset);

    struct series ratios =
        by_round ? read_ratios(scratch, pair, standard->metric, offset) : (struct series){0};
    if (scratch->failed)
        return error_no_memory(error);
    if (by_round)
        pair->comparison = test_rounds(&ratios, standard->alpha);
    else if (standard->design == DESIGN_BOOTS)
        pair->comparison = test_boots(&before, &after, standard->alpha);
    else
        return test_runs(&before, &after, standard->alpha, &pair->comparison, error);
    return 0;
}

static int measure_pair(struct scratch *scratch, struct result_pair *pair,
                        const struct standard *standard, struct error *error)
{
    *pair = (struct result_pair){
        pair->before, pair->after, .p_adjusted = NAN, .doubt = DOUBT_MISSING,
        .comparison = {standard->design, {NAN, NAN, NAN}, .p_value = NAN, .noise = NAN}};

    bool has_before = describe_side(pair, &pair->before, standard->metric);
    bool has_after = describe_side(pair, &pair->after, standard->metric);

    if (has_before != has_after)
        read_side(scratch, has_before ? &pair->before : &pair->after, standard->metric, false);
    if (!has_before || !has_after)
        return 0;

    bool disproven = proof_weaker(pair->before.proof, pair->after.proof) == PROOF_NO;
    pair->status = disproven ? PAIR_DISPROVEN : PAIR_JUDGED;
    pair->doubt = DOUBT_NONE;
    return test_pair(scratch, pair, standard, error);
}

/*
 * Only a percentile is rounded: to a histogram's bucket, and to the counter's step. A sample that
 * is the mean of several operations resolves as many times less.
 */
static double step_percent(const struct result_pair *pair, enum compare_metric metric,
                           const json_t *host)
{
    double repeat = fmin(json_number_at(side_result(&pair->before, 0), "repeat"),
                         json_number_at(side_result(&pair->after, 0), "repeat"));
    double step =
        fmax(counter_resolution_ns(host) / fmax(repeat, 1), BUCKET_WIDTH * pair->before.median);

    if ((metric != COMPARE_P50 && metric != COMPARE_P99) || step == 0)
        return 0;
    return 100 * step / pair->before.median;
}

static bool has_more_exits(double before, double after)
{
    return after >= before + HALF_AN_EXIT && after >= before * CLEARLY_MORE;
}

/*
 * Exits are counted, not timed, and hardly drift. So a clear change in them holds where runs are
 * too few for a test, and a total is all that is needed of a file that has nothing else.
 */
static void decide_by_count(struct result_pair *pair, double min_effect, double limit)
{
    struct comparison *found = &pair->comparison;
    double change = found->change.estimate;
    bool more = has_more_exits(pair->before.median, pair->after.median);

    if (more && change > min_effect)
        found->verdict = VERDICT_SLOWER;
    else if (has_more_exits(pair->after.median, pair->before.median) && -change > min_effect)
        found->verdict = VERDICT_FASTER;
    else if (pair->from_totals && fabs(change) <= min_effect)
        found->verdict = VERDICT_SAME;
    if (more && change > limit)
        pair->gate = GATE_FAIL;
    else if (pair->from_totals && change <= limit)
        pair->gate = GATE_PASS;
    if (found->verdict != VERDICT_INCONCLUSIVE)
        found->runs_needed = 0;
}

static enum doubt find_doubt(const struct result_pair *pair, double limit)
{
    if (pair->from_totals && pair->comparison.design != DESIGN_BOOTS)
        return DOUBT_TOTALS;
    return more_runs_can_help(&pair->comparison, limit) ? DOUBT_NOISE : DOUBT_RESOLUTION;
}

static void decide_pair(struct result_pair *pair, const struct standard *standard,
                        struct criteria criteria)
{
    struct comparison *found = &pair->comparison;
    bool gated = !isnan(standard->fail_above), exits = standard->metric == COMPARE_EXITS;

    /* By default, one more exit is a change however many there were. */
    if (exits && criteria.min_effect == DEFAULT_MIN_EFFECT)
        criteria.min_effect = fmin(criteria.min_effect, 100 * HALF_AN_EXIT / pair->before.median);

    double limit = gated ? standard->fail_above : criteria.min_effect;
    decide(found, &criteria);
    pair->gate = gate_check(found, standard->fail_above);
    pair->boots_needed = boots_needed(found, &criteria, limit);
    if (exits && found->runs_needed)
        decide_by_count(pair, criteria.min_effect, standard->fail_above);

    if (gated && pair->gate != GATE_FAIL && pair->proof_changed)
        pair->doubt = DOUBT_PROOF;
    else if (pair->gate == GATE_PASS && !exits &&
             has_more_exits(pair->before.exits, pair->after.exits))
        pair->doubt = DOUBT_EXITS;
    else if (gated ? pair->gate == GATE_UNDECIDED : found->verdict == VERDICT_INCONCLUSIVE)
        pair->doubt = find_doubt(pair, limit);
    if (pair->doubt)
        pair->gate = GATE_UNDECIDED;
}

static int judge_family(struct scratch *scratch, struct result_pair *pairs, size_t count,
                        const struct standard *standard, const json_t *host, struct error *error)
{
    double *p_values = scratch_calloc(scratch, count, sizeof(*p_values));
    size_t measured = 0;

    if (!p_values)
        return error_no_memory(error);
    for (size_t i = 0; i < count; i++) {
        TRY(measure_pair(scratch, &pairs[i], standard, error));
        if (pairs[i].status != PAIR_UNMEASURED)
            p_values[measured++] = pairs[i].comparison.p_value;
    }
    TRY(holm_adjust(p_values, measured, p_values, error));

    struct criteria criteria = {
        standard->alpha, holm_remaining(p_values, measured, standard->alpha), standard->min_effect};
    for (size_t i = 0; i < count; i++) {
        if (pairs[i].status == PAIR_UNMEASURED)
            continue;
        pairs[i].p_adjusted = *p_values++;
        criteria.step = step_percent(&pairs[i], standard->metric, host);
        decide_pair(&pairs[i], standard, criteria);
    }
    return 0;
}

int compare_pairs(struct result_pair *pairs, size_t count, const struct standard *standard,
                  const json_t *host, struct error *error)
{
    struct scratch scratch = {0};
    int status = judge_family(&scratch, pairs, count, standard, host, error);

    return scratch_close(&scratch) ? status : error_no_memory(error);
}
