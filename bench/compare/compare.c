#include "bench/compare/compare.h"

#include <float.h>
#include <string.h>

#include "bench/document/allocate.h"
#include "bench/document/fields.h"
#include "bench/document/output.h"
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
    double hz = figure_at(host, "counter_hz");

    return fmax(hz > 0 ? NS_PER_S / hz : 0, figure_at(host, "counter_resolution_ns"));
}

static struct series sorted(struct series series, double offset)
{
    struct series copy = temporary_series(series.count);

    for (size_t i = 0; i < series.count; i++)
        copy.values[i] = series.values[i] + offset;
    series_sort(&copy);
    return copy;
}

/* The side's values stay in the order in which they were measured, so that they can be paired. */
static void read_side(struct result_pair *pair, struct pair_side *side, bool ticks)
{
    struct series boots = temporary_series(json_array_size(side->result)), runs = {0};
    const json_t *result;
    bool measured = true;
    size_t boot = 0;

    *side = (struct pair_side){side->result, .proof = PROOF_OK};
    for (; (result = side_result(side, boot)); boot++) {
        runs = metric_of_runs(result, pair->metric, ticks);
        measured &= runs.count > 0;
        pair->proof_changed |= proof_of(result) != proof_of(side_result(&pair->before, 0));
        side->proof = proof_weaker(side->proof, proof_of(result));
        side->runs += result_run_count(result);
        side->exits += figure_at(result, "metrics/exits_per_op");

        struct series in_order = sorted(runs, 0);

        side->figure += series_median(&in_order);
        if (boots.count)
            boots.values[boot] = series_median(&in_order);
    }
    side->exits /= (double)boot;
    side->figure /= (double)boot;
    if (measured)
        side->values = boots.count ? boots : runs;
}

/* After over before, or after less before, for each round or pair of boots. */
static struct series within_pairs(const struct result_pair *pair, double offset, bool as_ratio)
{
    struct series found =
        temporary_series(min_u64(pair->before.values.count, pair->after.values.count));

    for (size_t i = 0; i < found.count; i++) {
        double before = pair->before.values.values[i] + offset;
        double after = pair->after.values.values[i] + offset;

        found.values[i] = !as_ratio         ? after - before
                          : after == before ? 1
                                            : fmin(after / before, DBL_MAX);
    }
    series_sort(&found);
    return found;
}

static struct comparison test_pair(const struct result_pair *pair,
                                   const struct compare_options *options)
{
    /* Below one exit, a change is taken as a share of one: stray interrupts are not +100%. */
    bool exits = pair->metric == COMPARE_EXITS;
    double offset = exits ? fmax(0, 1 - pair->before.figure) : 0;
    struct series before = sorted(pair->before.values, offset);
    struct series after = sorted(pair->after.values, offset);
    struct series paired = within_pairs(pair, offset, options->design == DESIGN_ROUNDS);
    bool alternates = options->alternates && before.count == after.count;
    struct comparison found =
        options->design == DESIGN_ROUNDS ? test_rounds(&before, &after, &paired, options->alpha)
        : options->design == DESIGN_BOOTS
            ? test_boots(&before, &after, alternates ? &paired : NULL, options->alpha)
            : test_runs(&before, &after, options->alpha);

    /* Exits are counted, not timed, and do not drift. */
    if (options->drifts && !exits)
        allow_for_drift(&found, &before, &after);
    return found;
}

static bool sides_differ_in(const struct result_pair *pair, const char *path)
{
    const json_t *first = json_at(side_result(&pair->before, 0), path), *result;

    for (size_t boot = 0; (result = side_result(&pair->after, boot)); boot++)
        if (strcmp(phrase_value(first).text, phrase_value(json_at(result, path)).text) != 0)
            return true;
    return false;
}

/* Why the two figures are not of one kind, or NULL. */
static const char *find_mismatch(const struct result_pair *pair, bool metric_was_named)
{
    if (!metric_was_named && pair->metric != COMPARE_SCORE &&
        prints_own_figures(side_result(&pair->before, 0), side_result(&pair->after, 0)))
        return "the command prints figures of its own, so its wall time may say nothing; add "
               "--score "
               "or --cost to judge by one, or --metric p50 for the wall time";
    if (pair->metric == COMPARE_P99 && sides_differ_in(pair, "repeat"))
        return "a sample is the mean of a different number of operations on each side, which "
               "shortens the tail; use --metric mean, or one sweep";
    if (pair->metric == COMPARE_SCORE &&
        (sides_differ_in(pair, "config/score") || sides_differ_in(pair, "config/cost")))
        return "the sides read different figures; give both the same --score or --cost";
    if (pair->metric != COMPARE_EXITS && !pair->proof_changed && pair->before.proof == PROOF_NO)
        return "its proof is NO on both sides, so another path was timed";
    return NULL;
}

static void measure_pair(struct result_pair *pair, const struct compare_options *options)
{
    *pair = (struct result_pair){
        pair->before,
        pair->after,
        pair->untested,
        options->metric ?: metric_for(side_result(&pair->before, 0), side_result(&pair->after, 0)),
        .comparison = {options->design, {NAN, NAN, NAN}, .p_value = NAN, .noise = NAN},
        .p_adjusted = NAN};
    read_side(pair, &pair->before, options->ticks);
    read_side(pair, &pair->after, options->ticks);
    if (!pair->before.values.count || !pair->after.values.count) {
        pair->doubt = DOUBT_MISSING;
        return;
    }
    pair->untested = pair->untested ?: find_mismatch(pair, options->metric);
    pair->comparison = test_pair(pair, options);
}

/* A sample that is the mean of several operations resolves as many times less. */
static double step_percent(const struct result_pair *pair, bool ticks, const json_t *host)
{
    double repeat = fmin(figure_at(side_result(&pair->before, 0), "repeat"),
                         figure_at(side_result(&pair->after, 0), "repeat"));
    double resolution =
        counter_resolution_ns(host) * (ticks ? figure_at(host, "counter_hz") / NS_PER_S : 1);
    double step = fmax(resolution / fmax(repeat, 1), BUCKET_WIDTH * pair->before.figure);

    return metric_kinds[pair->metric].rounded && step > 0 ? 100 * step / pair->before.figure : 0;
}

/* Whether each of a side's runs takes the same number of exits, to within half of one. */
static bool has_steady_exits(const struct pair_side *side)
{
    const json_t *result;

    for (size_t boot = 0; (result = side_result(side, boot)); boot++)
        each_item(json_at(result, "run_figures/exits"), i, exits)
            if (!(fabs(figure_of(exits) - side->exits) < HALF_AN_EXIT / 2))
                return false;
    return true;
}

static bool has_extra_exit(const struct pair_side *before, const struct pair_side *after)
{
    return after->exits >= before->exits + HALF_AN_EXIT &&
           (after->exits >= before->exits * CLEARLY_MORE ||
            (has_steady_exits(before) && has_steady_exits(after) &&
             before->values.count + after->values.count >= MIN_BOOTS));
}

/* Exits hardly vary, so their counts decide even where the runs are too few for a test. */
static void decide_by_count(struct result_pair *pair, double min_effect, double limit)
{
    struct comparison *found = &pair->comparison;
    double change = found->change.estimate;

    if (has_extra_exit(&pair->before, &pair->after) && change > min_effect)
        found->verdict = VERDICT_SLOWER;
    else if (has_extra_exit(&pair->after, &pair->before) && -change > min_effect)
        found->verdict = VERDICT_FASTER;
    else if (fabs(change) <= min_effect)
        found->verdict = VERDICT_SAME;
    if (change <= limit)
        pair->gate = GATE_PASS;
    if (found->verdict != VERDICT_INCONCLUSIVE)
        found->runs_needed = 0;
}

static enum doubt find_doubt(const struct result_pair *pair, bool gated, double limit)
{
    const struct comparison *found = &pair->comparison;

    if (gated && pair->gate != GATE_FAIL && (pair->proof_changed || pair->after.proof == PROOF_NO))
        return DOUBT_PROOF;
    if (gated && pair->gate != GATE_FAIL && has_extra_exit(&pair->before, &pair->after))
        return DOUBT_EXITS;
    if (gated ? pair->gate != GATE_UNDECIDED : found->verdict != VERDICT_INCONCLUSIVE)
        return DOUBT_NONE;
    if (!found->runs_needed && found->drift > limit)
        return DOUBT_DRIFT;
    return more_runs_can_help(found, limit) ? DOUBT_NOISE : DOUBT_RESOLUTION;
}

void pair_not_tested(struct result_pair *pair, const char *reason)
{
    pair->untested = reason;
    pair->doubt = DOUBT_UNTESTED;
    pair->gate = GATE_UNDECIDED;
    pair->comparison.verdict = VERDICT_INCONCLUSIVE;
    pair->comparison.runs_needed = 0;
}

static void decide_pair(struct result_pair *pair, const struct compare_options *options,
                        struct criteria criteria)
{
    struct comparison *found = &pair->comparison;
    bool gated = !isnan(options->fail_above), exits = pair->metric == COMPARE_EXITS;

    /* By default, one more exit is a change however many there were. */
    if (exits && criteria.min_effect == DEFAULT_MIN_EFFECT)
        criteria.min_effect = fmin(criteria.min_effect, 100 * HALF_AN_EXIT / pair->before.figure);

    double limit = gated ? options->fail_above : criteria.min_effect;

    decide(found, &criteria);
    pair->gate = gate_check(found, options->fail_above);
    pair->boots_needed = boots_needed(found, &criteria, limit);
    if (exits && found->runs_needed)
        decide_by_count(pair, criteria.min_effect, options->fail_above);
    if (exits && gated && has_extra_exit(&pair->before, &pair->after))
        pair->gate = GATE_FAIL;
    pair->doubt = find_doubt(pair, gated, limit);
    if (pair->doubt)
        pair->gate = GATE_UNDECIDED;
    if (pair->untested)
        pair_not_tested(pair, pair->untested);
}

void compare_pairs(struct result_pair *pairs, size_t count, const struct compare_options *options,
                   const json_t *host)
{
    double *p_values = temporary_array(count, sizeof(*p_values));
    size_t measured = 0;

    for (struct result_pair *pair = pairs; pair < pairs + count; pair++) {
        measure_pair(pair, options);
        if (pair->doubt != DOUBT_MISSING)
            p_values[measured++] = pair->comparison.p_value;
    }
    holm_adjust(p_values, measured, p_values);

    size_t sharing = holm_remaining(p_values, measured, options->alpha);

    for (struct result_pair *pair = pairs; pair < pairs + count; pair++) {
        if (pair->doubt == DOUBT_MISSING)
            continue;
        pair->p_adjusted = *p_values++;
        decide_pair(
            pair, options,
            (struct criteria){options->alpha, sharing, options->min_effect,
                              step_percent(pair, options->ticks, host),
                              higher_is_better(side_result(&pair->after, 0), pair->metric)});
    }
}
