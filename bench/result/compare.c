#include "bench/result/compare.h"

#include <stdlib.h>
#include <string.h>

#include "bench/host/fingerprint.h"
#include "bench/result/matching.h"
#include "bench/stats/histogram.h"

#define BUCKET_WIDTH (1.0 / (1 << HISTOGRAM_OCTAVE_BITS)) /* as a share of the value, at most */

/* A pair's runs, as the tests take them. */
struct pair_runs {
    struct series before, after;
};

/* Some counters advance by many ticks at a time. */
static double counter_resolution_ns(const json_t *host)
{
    double hz = json_number_at(host, "counter_hz");

    return fmax(hz > 0 ? NS_PER_S / hz : 0, json_number_at(host, "counter_resolution_ns"));
}

static double run_figure(const json_t *result, enum compare_metric metric, size_t run)
{
    if (metric == COMPARE_TIME_PER_OP)
        return NS_PER_S /
               figure_at(json_array_get(json_object_get(result, "crowd"), run), "ops_per_second");
    return json_number_value(json_array_get(json_object_get(result, "runs"), run));
}

/* Leaves `series` empty unless every run has the figure. */
static int read_side(struct pair_side *side, enum compare_metric metric, struct series *series,
                     struct error *error)
{
    size_t count = result_run_count(side->result), known = 0;
    double *values = calloc(count + 1, sizeof(*values));

    if (!values)
        return error_no_memory(error);
    for (size_t run = 0; run < count; run++) {
        values[run] = run_figure(side->result, metric, run);
        known += isfinite(values[run]) != 0;
    }

    int status = count && known == count ? series_init(series, values, count, error) : 0;
    free(values);
    side->runs = series->count;
    side->median = series->count ? series_median(series) : NAN;
    return status;
}

static bool is_disproven(const struct pair_side *side)
{
    return !strcmp(result_proof(side->result), "NO");
}

/* A sample that is the mean of several operations resolves as many times less than the counter. */
static double resolution(const struct result_pair *pair, enum compare_metric metric,
                         const json_t *host)
{
    double repeat = fmin(json_number_at(pair->before.result, "repeat"),
                         json_number_at(pair->after.result, "repeat"));

    if (metric == COMPARE_TIME_PER_OP)
        return 0;
    return fmax(counter_resolution_ns(host) / fmax(repeat, 1), BUCKET_WIDTH * pair->before.median);
}

static int judge_family(struct result_pair *pairs, size_t count, const struct standard *standard,
                        const json_t *host, struct pair_runs *runs, double *p_values,
                        struct error *error)
{
    size_t measured = 0;

    for (size_t i = 0; i < count; i++) {
        struct result_pair *pair = &pairs[i];

        *pair = (struct result_pair){pair->before, pair->after, .p_adjusted = NAN,
                                     .comparison = {.change = {NAN, NAN, NAN}, .p_value = NAN}};
        TRY(read_side(&pair->before, standard->metric, &runs[i].before, error));
        TRY(read_side(&pair->after, standard->metric, &runs[i].after, error));
        if (!pair->before.runs || !pair->after.runs)
            continue;
        pair->status = is_disproven(&pair->before) || is_disproven(&pair->after) ? PAIR_DISPROVEN
                                                                                 : PAIR_JUDGED;
        TRY(mann_whitney(&runs[i].before, &runs[i].after, &p_values[measured++], error));
    }
    TRY(holm_adjust(p_values, measured, p_values, error));

    struct criteria criteria = {
        standard->alpha, holm_remaining(p_values, measured, standard->alpha), standard->min_effect};
    for (size_t i = 0; i < count; i++) {
        struct result_pair *pair = &pairs[i];

        if (pair->status == PAIR_UNMEASURED)
            continue;
        criteria.resolution = resolution(pair, standard->metric, host);
        TRY(compare_series(&runs[i].before, &runs[i].after, &criteria, &pair->comparison, error));
        pair->p_adjusted = *p_values++;
        pair->gate = gate_check(&pair->comparison, standard->fail_above);
    }
    return 0;
}

int compare_pairs(struct result_pair *pairs, size_t count, const struct standard *standard,
                  const json_t *host, struct error *error)
{
    struct pair_runs *runs = calloc(count + 1, sizeof(*runs));
    double *p_values = calloc(count + 1, sizeof(*p_values));
    int status = runs && p_values
                     ? judge_family(pairs, count, standard, host, runs, p_values, error)
                     : error_no_memory(error);

    for (size_t i = 0; runs && i < count; i++) {
        series_free(&runs[i].before);
        series_free(&runs[i].after);
    }
    free(runs);
    free(p_values);
    return status;
}

static json_t *describe(const struct result_pair *pair, json_t *file, bool gated)
{
    const struct comparison *found = &pair->comparison;
    const json_t *after = pair->after.result;

    return json_pack(
        "{ss ss sO* ss ss so so so so so so so sf sf ss so* ss*}", "probe",
        json_text_at(after, "probe"), "title", result_title(after).text, "file", file, "label",
        json_text_at(after, "label"), "baseline", json_text_at(pair->before.result, "label"),
        "before", json_figure(pair->before.median), "after", json_figure(pair->after.median),
        "runs_before", json_count(pair->before.runs), "runs_after", json_count(pair->after.runs),
        "change_pct", json_figure(found->change.estimate), "low_pct",
        json_figure(found->change.low), "high_pct", json_figure(found->change.high), "p_value",
        found->p_value, "p_adjusted", pair->p_adjusted, "verdict", verdict_name(found->verdict),
        "runs_needed", found->runs_needed ? json_count(found->runs_needed) : NULL, "gate",
        gated ? gate_name(pair->gate) : NULL);
}

static bool add_comparisons(json_t *report, const struct result_pair *pairs, const json_t *matches,
                            const struct standard *standard)
{
    bool gated = !isnan(standard->fail_above);
    bool whole = json_array_size(matches) && !json_array_size(json_object_get(report, "unmatched"));
    enum gate gate = whole ? GATE_PASS : GATE_UNDECIDED;
    bool complete = json_put(report, "comparisons", json_array()) &&
                    json_put(report, "criteria",
                             json_pack("{sf sf so}", "alpha", standard->alpha, "min_effect_pct",
                                       standard->min_effect, "fail_above_pct",
                                       json_figure(standard->fail_above)));

    for (size_t i = 0; complete && i < json_array_size(matches); i++) {
        json_t *file = json_object_get(json_array_get(matches, i), "file");

        gate = gate_worse(gate, pairs[i].gate);
        complete =
            json_push(json_object_get(report, "comparisons"), describe(&pairs[i], file, gated));
    }
    return complete && (!gated || json_put(report, "gate", json_string(gate_name(gate))));
}

/* `matches` is a list of {"before", "after"}, with a "file" if they come from files. */
static int judge(const json_t *matches, const struct standard *standard, const json_t *host,
                 json_t *report, struct error *error)
{
    size_t count = json_array_size(matches);
    struct result_pair *pairs = calloc(count + 1, sizeof(*pairs));

    if (!pairs)
        return error_no_memory(error);
    for (size_t i = 0; i < count; i++) {
        pairs[i].before.result = json_object_get(json_array_get(matches, i), "before");
        pairs[i].after.result = json_object_get(json_array_get(matches, i), "after");
    }

    int status = compare_pairs(pairs, count, standard, host, error);
    if (status == 0 && !add_comparisons(report, pairs, matches, standard))
        status = error_no_memory(error);
    free(pairs);
    return status;
}

static bool warn_of_host(json_t *warnings, const json_t *document)
{
    const char *banners[HOST_MAX_BANNERS];
    size_t count = host_banners(json_object_get(document, "host"), banners);

    for (size_t i = 0; i < count; i++) {
        size_t known = 0;

        while (known < json_array_size(warnings) &&
               strcmp(text_in(warnings, known), banners[i]) != 0)
            known++;
        if (known == json_array_size(warnings) && !json_push(warnings, json_string(banners[i])))
            return false;
    }
    return true;
}

int compare_files(const json_t *files, const struct standard *standard, json_t **report,
                  struct error *error)
{
    json_t *pairs = json_array(), *file;
    json_t *made = json_pack(
        "{s[] s[] s[] s[] s[s]}", "files", "comparisons", "unmatched", "differences", "warnings",
        "Files taken at different times differ by the host's drift too, which "
        "no test can tell from a change; 'exitlab sweep' interleaves its runs.");
    bool complete = pairs && made;
    const json_t *coarsest = NULL;
    size_t index;

    json_array_foreach(files, index, file) {
        const json_t *document = json_object_get(file, "document");
        const json_t *host = json_object_get(document, "host");

        if (counter_resolution_ns(host) > counter_resolution_ns(coarsest))
            coarsest = host;
        complete =
            complete &&
            !json_array_append(json_object_get(made, "files"), json_object_get(file, "name")) &&
            warn_of_host(json_object_get(made, "warnings"), document) &&
            (!index || match_files(json_array_get(files, 0), file, pairs, made));
    }

    int status = complete ? judge(pairs, standard, coarsest, made, error) : error_no_memory(error);
    json_decref(pairs);
    *report = json_finish(made, status == 0);
    return status;
}

static bool pair_points(const json_t *group, json_t *pairs)
{
    json_t *first = NULL, *result;
    size_t index;

    json_array_foreach(group, index, result) {
        if (!result_run_count(result))
            continue;
        if (!first)
            first = result;
        else if (!json_push(pairs, json_pack("{sO sO}", "before", first, "after", result)))
            return false;
    }
    return true;
}

int compare_points(json_t *document, const struct standard *standard, struct error *error)
{
    json_t *groups = results_by_name(document), *pairs = json_array();
    bool complete = groups && pairs;

    for (size_t i = 0; complete && i < json_array_size(groups); i++)
        complete = pair_points(json_array_get(groups, i), pairs);

    int status = complete
                     ? judge(pairs, standard, json_object_get(document, "host"), document, error)
                     : error_no_memory(error);
    json_decref(groups);
    json_decref(pairs);
    return status;
}
