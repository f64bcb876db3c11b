#include "bench/result/compare.h"

#include <float.h>
#include <stdlib.h>

#include "bench/stats/histogram.h"

#define BUCKET_WIDTH (1.0 / (1 << HISTOGRAM_OCTAVE_BITS)) /* as a share of the value, at most */
#define HALF_AN_EXIT 0.5
#define CLEARLY_MORE 1.25 /* where exits are many, their number wavers by more than half of one */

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
        double total = total_figure(result, metric);

        pair->proof_changed |= proof != proof_of(side_result(&pair->before, 0));
        side->proof = proof_weaker(side->proof, proof);
        side->runs += result_run_count(result);
        side->exits += total_figure(result, COMPARE_EXITS);
        if (has_run_figures(result, metric))
            continue;
        pair->from_totals = true;
        measured &= metric != COMPARE_P50 && isfinite(total) && total >= 0;
    }
    side->exits = boots ? side->exits / (double)boots : NAN;
    return boots && measured;
}

static int read_runs(const json_t *result, enum compare_metric metric, bool from_totals,
                     struct series *series, struct error *error)
{
    double total = total_figure(result, metric);
    size_t count = result_run_count(result);

    if (from_totals && isfinite(total) && total >= 0)
        return series_init(series, &total, 1, error);

    double *values = calloc(count + 1, sizeof(*values));
    if (!values)
        return error_no_memory(error);
    for (size_t run = 0; run < count; run++)
        values[run] = run_figure(result, metric, run);

    int status = series_init(series, values, count, error);
    free(values);
    return status;
}

static int read_boots(const struct pair_side *side, enum compare_metric metric, bool from_totals,
                      struct series *series, struct error *error)
{
    size_t count = json_array_size(side->result);
    double *medians = calloc(count + 1, sizeof(*medians));
    int status = medians ? 0 : error_no_memory(error);

    for (size_t boot = 0; medians && status == 0 && boot < count; boot++) {
        struct series runs = {0};

        status = read_runs(side_result(side, boot), metric, from_totals, &runs, error);
        medians[boot] = runs.count ? series_median(&runs) : NAN;
        series_free(&runs);
    }
    if (status == 0)
        status = series_init(series, medians, count, error);
    free(medians);
    return status;
}

static int read_side(struct pair_side *side, const struct standard *standard, bool from_totals,
                     struct series *series, struct error *error)
{
    bool boots = standard->design == DESIGN_BOOTS;

    TRY(boots ? read_boots(side, standard->metric, from_totals, series, error)
              : read_runs(side->result, standard->metric, from_totals, series, error));
    side->median = boots ? series_mean(series) : series_median(series);
    return 0;
}

/* The nth run of each side is from the nth round. */
static int test_by_round(struct result_pair *pair, const struct standard *standard, double offset,
                         struct error *error)
{
    size_t rounds = min_u64(pair->before.runs, pair->after.runs);
    double *values = calloc(rounds + 1, sizeof(*values));
    struct series ratios;

    if (!values)
        return error_no_memory(error);
    for (size_t round = 0; round < rounds; round++) {
        double before = run_figure(pair->before.result, standard->metric, round) + offset;
        double after = run_figure(pair->after.result, standard->metric, round) + offset;

        values[round] = after == before ? 1 : fmin(after / before, DBL_MAX);
    }

    int status = series_init(&ratios, values, rounds, error);
    if (status == 0)
        pair->comparison = test_rounds(&ratios, standard->alpha);
    series_free(&ratios);
    free(values);
    return status;
}

static int test_pair(struct result_pair *pair, const struct standard *standard,
                     struct series *before, struct series *after, struct error *error)
{
    TRY(read_side(&pair->before, standard, pair->from_totals, before, error));
    TRY(read_side(&pair->after, standard, pair->from_totals, after, error));

    /* Below one exit, a change is taken as a share of one: stray interrupts are not +100%. */
    double offset = standard->metric == COMPARE_EXITS ? fmax(0, 1 - pair->before.median) : 0;
    series_shift(before, offset);
    series_shift(after, offset);

    if (standard->design == DESIGN_ROUNDS && !pair->from_totals)
        return test_by_round(pair, standard, offset, error);
    if (standard->design != DESIGN_BOOTS)
        return test_runs(before, after, standard->alpha, &pair->comparison, error);
    pair->comparison = test_boots(before, after, standard->alpha);
    return 0;
}

static int measure_pair(struct result_pair *pair, const struct standard *standard,
                        struct error *error)
{
    struct series before = {0}, after = {0};

    *pair = (struct result_pair){
        pair->before, pair->after, .p_adjusted = NAN, .doubt = DOUBT_MISSING,
        .comparison = {standard->design, {NAN, NAN, NAN}, .p_value = NAN, .noise = NAN}};

    bool has_before = describe_side(pair, &pair->before, standard->metric);
    bool has_after = describe_side(pair, &pair->after, standard->metric);
    int status = 0;

    if (has_before && has_after) {
        bool disproven = proof_weaker(pair->before.proof, pair->after.proof) == PROOF_NO;

        pair->status = disproven ? PAIR_DISPROVEN : PAIR_JUDGED;
        pair->doubt = DOUBT_NONE;
        status = test_pair(pair, standard, &before, &after, error);
    } else if (has_before || has_after) {
        status =
            read_side(has_before ? &pair->before : &pair->after, standard, false, &before, error);
    }
    series_free(&before);
    series_free(&after);
    return status;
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

static int judge_family(struct result_pair *pairs, size_t count, const struct standard *standard,
                        const json_t *host, double *p_values, struct error *error)
{
    size_t measured = 0;

    for (size_t i = 0; i < count; i++) {
        TRY(measure_pair(&pairs[i], standard, error));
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
    double *p_values = calloc(count + 1, sizeof(*p_values));
    int status = p_values ? judge_family(pairs, count, standard, host, p_values, error)
                          : error_no_memory(error);

    free(p_values);
    return status;
}
