#include "bench/result/compare.h"

#include <stdlib.h>
#include <string.h>

#include "bench/host/fingerprint.h"
#include "bench/result/fields.h"
#include "bench/stats/histogram.h"

#define BUCKET_WIDTH (1.0 / (1 << HISTOGRAM_OCTAVE_BITS)) /* as a share of the value, at most */

static const char *const gate_names[] = {
    [GATE_UNDECIDED] = "undecided", [GATE_PASS] = "pass", [GATE_FAIL] = "fail"};

/* One family of comparisons, which share the risk of a false alarm. Arrays are by pair. */
struct trial {
    const json_t *pairs;
    const struct standard *standard;
    double tick_ns; /* of the coarsest counter */
    size_t count;
    struct series *before, *after;
    double *p_values, *adjusted;
    enum gate *gates; /* with one more, for what could not be paired */
};

/* Some counters advance by many ticks at a time. */
static double tick_ns(const json_t *document)
{
    const json_t *host = json_object_get(document, "host");
    double hz = json_number_at(host, "counter_hz");

    return fmax(hz > 0 ? NS_PER_S / hz : 0, json_number_at(host, "counter_resolution_ns"));
}

static int test_pairs(struct trial *trial, struct error *error)
{
    for (size_t i = 0; i < trial->count; i++) {
        const json_t *pair = json_array_get(trial->pairs, i);

        TRY(result_series(json_object_get(pair, "before"), &trial->before[i], error));
        TRY(result_series(json_object_get(pair, "after"), &trial->after[i], error));
        TRY(mann_whitney(&trial->before[i], &trial->after[i], &trial->p_values[i], error));
    }
    return holm_adjust(trial->p_values, trial->count, trial->adjusted, error);
}

/* A sample that is the mean of several operations resolves as many times less than a tick. */
static double resolution(const struct trial *trial, size_t index)
{
    const json_t *pair = json_array_get(trial->pairs, index);
    double repeat = fmin(json_number_at(json_object_get(pair, "before"), "repeat"),
                         json_number_at(json_object_get(pair, "after"), "repeat"));

    return fmax(trial->tick_ns / fmax(repeat, 1),
                BUCKET_WIDTH * series_median(&trial->before[index]));
}

static json_t *describe(const struct trial *trial, size_t index, const struct comparison *found)
{
    const json_t *pair = json_array_get(trial->pairs, index);
    const json_t *after = json_object_get(pair, "after");
    const struct series *old = &trial->before[index], *new = &trial->after[index];

    return json_pack("{ss ss sO* ss ss so so so so so so so sf sf ss so* ss*}", "probe",
                     json_text_at(after, "probe"), "title", result_title(after).text, "file",
                     json_object_get(pair, "file"), "label", json_text_at(after, "label"),
                     "baseline", json_text_at(json_object_get(pair, "before"), "label"), "before",
                     json_figure(series_median(old)), "after", json_figure(series_median(new)),
                     "runs_before", json_count(old->count), "runs_after", json_count(new->count),
                     "change_pct", json_figure(found->change.estimate), "low_pct",
                     json_figure(found->change.low), "high_pct", json_figure(found->change.high),
                     "p_value", found->p_value, "p_adjusted", trial->adjusted[index], "verdict",
                     verdict_name(found->verdict), "runs_needed",
                     found->runs_needed ? json_count(found->runs_needed) : NULL, "gate",
                     isnan(trial->standard->fail_above) ? NULL : gate_names[trial->gates[index]]);
}

static int judge_pairs(struct trial *trial, json_t *report, struct error *error)
{
    const struct standard *standard = trial->standard;
    bool gated = !isnan(standard->fail_above);
    size_t unmatched = json_array_size(json_object_get(report, "unmatched"));

    TRY(test_pairs(trial, error));
    if (!json_put(report, "comparisons", json_array()) ||
        !json_put(report, "criteria",
                  json_pack("{sf sf so}", "alpha", standard->alpha, "min_effect_pct",
                            standard->min_effect, "fail_above_pct",
                            json_figure(standard->fail_above))))
        return error_no_memory(error);

    struct criteria criteria = {standard->alpha,
                                holm_remaining(trial->adjusted, trial->count, standard->alpha),
                                standard->min_effect};
    for (size_t i = 0; i < trial->count; i++) {
        struct comparison found;

        criteria.resolution = resolution(trial, i);
        TRY(compare_series(&trial->before[i], &trial->after[i], &criteria, &found, error));
        trial->gates[i] = gate_check(&found, standard->fail_above);
        if (!json_push(json_object_get(report, "comparisons"), describe(trial, i, &found)))
            return error_no_memory(error);
    }
    trial->gates[trial->count] = GATE_UNDECIDED;

    enum gate gate = gate_combine(trial->gates, trial->count + (unmatched > 0));
    if (gated && !json_put(report, "gate", json_string(gate_names[gate])))
        return error_no_memory(error);
    return 0;
}

static int judge(const json_t *pairs, const struct standard *standard, double tick, json_t *report,
                 struct error *error)
{
    size_t count = json_array_size(pairs);
    struct trial trial = {
        pairs,
        standard,
        tick,
        count,
        .before = calloc(count + 1, sizeof(struct series)),
        .after = calloc(count + 1, sizeof(struct series)),
        .p_values = calloc(count + 1, sizeof(double)),
        .adjusted = calloc(count + 1, sizeof(double)),
        .gates = calloc(count + 1, sizeof(enum gate)),
    };
    bool allocated = trial.before && trial.after && trial.p_values && trial.adjusted && trial.gates;
    int status = allocated ? judge_pairs(&trial, report, error) : error_no_memory(error);

    for (size_t i = 0; allocated && i < count; i++) {
        series_free(&trial.before[i]);
        series_free(&trial.after[i]);
    }
    free(trial.before);
    free(trial.after);
    free(trial.p_values);
    free(trial.adjusted);
    free(trial.gates);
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
    double tick = 0;
    size_t index;

    json_array_foreach(files, index, file) {
        const json_t *document = json_object_get(file, "document");

        tick = fmax(tick, tick_ns(document));
        complete =
            complete &&
            !json_array_append(json_object_get(made, "files"), json_object_get(file, "name")) &&
            warn_of_host(json_object_get(made, "warnings"), document) &&
            (!index || match_files(json_array_get(files, 0), file, pairs, made));
    }

    int status = complete ? judge(pairs, standard, tick, made, error) : error_no_memory(error);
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

    int status = complete ? judge(pairs, standard, tick_ns(document), document, error)
                          : error_no_memory(error);
    json_decref(groups);
    json_decref(pairs);
    return status;
}
