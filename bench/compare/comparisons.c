#include "bench/compare/comparisons.h"

#include <math.h>
#include <string.h>

#include "bench/compare/causes.h"
#include "bench/compare/files.h"
#include "bench/compare/matching.h"
#include "bench/document/allocate.h"
#include "bench/document/fields.h"

static const char *const design_names[] = {
    [DESIGN_RUNS] = "runs", [DESIGN_BOOTS] = "boots", [DESIGN_ROUNDS] = "rounds"};

static const char *const doubt_names[] = {
    [DOUBT_MISSING] = "missing",       [DOUBT_NOISE] = "noise", [DOUBT_DRIFT] = "drift",
    [DOUBT_RESOLUTION] = "resolution", [DOUBT_PROOF] = "proof", [DOUBT_EXITS] = "exits",
    [DOUBT_UNTESTED] = "untested",
};

static json_t *real_or_null(double value)
{
    return isnan(value) ? json_null() : json_real(value);
}

static void put_text(json_t *row, const char *key, const char *text)
{
    if (text && *text)
        json_put(row, key, json_string(text));
}

static void put_side(json_t *row, const char *name, const struct pair_side *side)
{
    const json_t *first = side_result(side, 0);
    json_t *column = json_at(first, "grid/column");
    size_t boots = json_array_size(side->result);

    put_text(row, phrase_of("proof_%s", name).text, proof_name(side->proof));
    json_put(row, phrase_of("exits_%s", name).text, json_figure(side->exits));
    put_text(row, "tool", json_text_at(first, "imported/tool"));
    put_text(row, "note", json_text_at(first, "imported/note"));
    if (column)
        json_put(row, phrase_of("column_%s", name).text, json_incref(column));
    if (boots)
        json_put(row, phrase_of("boots_%s", name).text, json_count(boots));
}

/* Says what stands in the way, and what would help. */
static struct phrase explain_doubt(const struct result_pair *pair)
{
    const struct comparison *found = &pair->comparison;
    const char *tool = json_text_at(side_result(&pair->before, 0), "imported/tool");
    size_t boots = min_u64(pair->before.values.count, pair->after.values.count);

    tool = *tool ? tool : json_text_at(side_result(&pair->after, 0), "imported/tool");
    switch (pair->doubt) {
    case DOUBT_NONE:
        return (struct phrase){""};
    case DOUBT_MISSING:
        return phrase_of("a side has no figure for %s", metric_kinds[pair->metric].name);
    case DOUBT_UNTESTED:
        return phrase_of("not tested: %s", pair->untested);
    case DOUBT_PROOF:
        return phrase_of(pair->proof_changed
                             ? "its proof changed, so the figures may be of different paths"
                             : "its proof is NO on both sides, so another path was timed");
    case DOUBT_EXITS:
        return phrase_of("it takes more exits than it did; see --metric exits");
    case DOUBT_DRIFT:
        return phrase_of("its runs vary so much that the host alone may have moved it by %.0f%%; "
                         "take several files a side in turns, for --before and --after",
                         found->drift);
    case DOUBT_RESOLUTION:
        return phrase_of("it is measured in steps of %.1f%%, too coarse for this limit; raise the "
                         "limit, or use --metric mean, which is not rounded",
                         found->step);
    case DOUBT_NOISE:
        break;
    }
    if (found->design == DESIGN_BOOTS)
        return pair->boots_needed > boots
                   ? phrase_of("take %zu boots a side", pair->boots_needed)
                   : phrase_of("it lies near the limit; more boots narrow the interval");
    if (*tool)
        return phrase_of("%s gives one run each time; repeat it into the same file", tool);
    if (found->design == DESIGN_ROUNDS)
        return phrase_of("the rounds ran out; raise --budget");
    return found->runs_needed ? phrase_of("it needs %zu runs a side", found->runs_needed)
                              : phrase_of("take more --runs");
}

static json_t *make_row(const struct result_pair *pair, json_t *file,
                        const struct compare_options *options)
{
    const json_t *before = side_result(&pair->before, 0), *after = side_result(&pair->after, 0);
    const struct comparison *found = &pair->comparison;
    size_t boots = max_u64(pair->boots_needed, found->runs_needed);
    json_t *row =
        json_pack("{ss ss sO* ss ss}", "probe", json_text_at(after, "probe"), "title",
                  result_title(after).text, "file", file, "label", json_text_at(after, "label"),
                  "baseline", json_text_at(before, "label"));

    json_put(row, "before", json_figure(pair->before.figure));
    json_put(row, "after", json_figure(pair->after.figure));
    json_put(row, "runs_before", json_count(pair->before.runs));
    json_put(row, "runs_after", json_count(pair->after.runs));
    json_put(row, "change_pct", json_figure(found->change.estimate));
    json_put(row, "low_pct", json_figure(found->change.low));
    json_put(row, "high_pct", json_figure(found->change.high));
    json_put(row, "p_value", real_or_null(found->p_value));
    json_put(row, "p_adjusted", real_or_null(pair->p_adjusted));
    put_text(row, "verdict", verdict_name(found->verdict));
    if (found->design == DESIGN_BOOTS) {
        json_put(row, "noise_pct", json_figure(found->noise));
        json_put(row, "boots_needed", boots ? json_count(boots) : json_null());
    } else if (found->runs_needed) {
        json_put(row, "runs_needed", json_count(found->runs_needed));
    }
    put_text(row, "gate", isnan(options->fail_above) ? NULL : gate_name(pair->gate));
    put_side(row, "before", &pair->before);
    put_side(row, "after", &pair->after);
    json_put(row, "proof_changed", json_boolean(pair->proof_changed));
    json_put(row, "step_pct", json_figure(found->step));
    put_text(row, "doubt", doubt_names[pair->doubt]);
    if (json_at(after, "grid"))
        put_text(row, "row",
                 phrase_of("%s %s", result_name(after), json_text_at(after, "grid/row")).text);
    put_text(row, "metric", metric_kinds[pair->metric].name);
    json_put(row, "unit",
             json_string(json_at(after, "imported") ? json_text_at(after, "unit")
                                                    : metric_unit(pair->metric, options->ticks)));
    if (options->drifts)
        json_put(row, "drift_pct", json_figure(found->drift));
    if (json_at(before, "config/host_llc_kib") && json_at(after, "config/host_llc_kib") &&
        !json_equal(json_at(before, "config/host_llc_kib"), json_at(after, "config/host_llc_kib")))
        put_text(row, "note",
                 phrase_of("it ran under a host L3 of %s KiB, and its baseline under one of %s KiB",
                           phrase_value(json_at(after, "config/host_llc_kib")).text,
                           phrase_value(json_at(before, "config/host_llc_kib")).text)
                     .text);
    put_text(row, "advice", explain_doubt(pair).text);
    if (json_at(after, "run_figures/host_cores") && options->design != DESIGN_BOOTS)
        json_put(row, "changed", changed_causes(before, after, options->alpha) ?: json_null());
    return row;
}

/* `matches` may be NULL, or have the "file" of each pair. */
static void add_rows(json_t *report, const struct result_pair *pairs, size_t count,
                     const json_t *matches, const struct compare_options *options)
{
    enum gate gate = count && !json_at(report, "unmatched/0") ? GATE_PASS : GATE_UNDECIDED;
    enum compare_metric metric = options->metric ?: COMPARE_P50;
    json_t *rows = json_array();

    for (size_t i = 0; i < count; i++) {
        if (!pairs[i].before.result || !pairs[i].after.result)
            continue;
        gate = gate_worse(gate, pairs[i].gate);
        metric =
            !json_array_size(rows) || metric == pairs[i].metric ? pairs[i].metric : COMPARE_DEFAULT;
        json_push(rows, make_row(&pairs[i], json_at(json_array_get(matches, i), "file"), options));
    }
    json_put(report, "comparisons", rows);
    json_put(report, "criteria",
             json_pack("{sf sf so}", "alpha", options->alpha, "min_effect_pct", options->min_effect,
                       "fail_above_pct", json_figure(options->fail_above)));
    put_text(report, "metric", metric_kinds[metric].name);
    put_text(report, "design", design_names[options->design]);
    put_text(report, "gate", isnan(options->fail_above) ? NULL : gate_name(gate));
}

void add_comparisons(json_t *document, const struct result_pair *pairs, size_t count,
                     const struct compare_options *options)
{
    add_rows(document, pairs, count, NULL, options);
}

/* `matches` is a list of {"before", "after"}, with a "file" if they come from files. */
static struct result_pair *judge(const json_t *matches, const struct compare_options *options,
                                 const json_t *host, const char *untested, json_t *report)
{
    size_t count = json_array_size(matches);
    struct result_pair *pairs = temporary_array(count, sizeof(*pairs));

    each_item(matches, i, match)
        pairs[i] =
            (struct result_pair){{json_at(match, "before")}, {json_at(match, "after")}, untested};
    compare_pairs(pairs, count, options, host);
    add_rows(report, pairs, count, matches, options);
    return pairs;
}

/*
 * Every file was matched with the first. This gathers the matches of each of its results into one,
 * whose sides are lists. A result that no file after has is left out: it is listed as unmatched.
 */
static json_t *gather_boots(const json_t *matches)
{
    json_t *by_first = temporary(json_object()), *gathered = temporary(json_array());

    each_item(matches, index, match) {
        json_t *first = json_at(match, "before");
        struct phrase address =
            json_at(first, "imported") ? result_title(first) : phrase_of("%p", (void *)first);

        if (!json_object_get(by_first, address.text))
            json_put(by_first, address.text, json_pack("{s[O]}", "before", first));
        group_add(json_object_get(by_first, address.text), json_text_at(match, "side"),
                  json_at(match, "after"));
    }
    each_member(by_first, address, match)
        if (json_at(match, "after"))
            json_array_append(gathered, match);
    return gathered;
}

/* `seen` keeps a result that is the first side of several pairs from being listed again. */
static void list_runs(json_t *runs, json_t *seen, const struct pair_side *side, const char *where,
                      const json_t *row)
{
    const json_t *result = side_result(side, 0);
    const char *label = json_text_at(result, "label");
    struct phrase address = phrase_of("%p", (const void *)result);
    json_t *values;

    if (json_at(seen, address.text))
        return;
    json_put(seen, address.text, json_true());
    values = json_array();
    for (size_t i = 0; i < side->values.count; i++)
        json_push(values, json_figure(side->values.values[i]));
    json_push(runs, json_pack("{ss so ss ss so}", "name", result_name(result), "title",
                              json_sprintf("%s%s%s %s", result_name(result), *label ? " " : "",
                                           label, where),
                              "metric", json_text_at(row, "metric"), "unit",
                              json_text_at(row, "unit"), "values", values));
}

json_t *compare_files(const json_t *given, struct compare_options options, json_t *runs)
{
    json_t *report = json_pack("{s[] s[] s[] s[] s[]}", "files", "comparisons", "unmatched",
                               "differences", "warnings");
    json_t *matches = temporary(json_array()), *noted = temporary(json_object());
    const json_t *files = files_to_compare(given, &options, report), *coarsest = NULL;
    const json_t *first = json_array_get(files, 0);

    each_item(files, i, file) {
        const json_t *host = json_at(file, "document/host");

        if (counter_resolution_ns(host) > counter_resolution_ns(coarsest))
            coarsest = host;
        if (i)
            match_files(first, file, matches, report, noted);
    }
    if (options.design == DESIGN_BOOTS)
        matches = gather_boots(matches);

    /* One host against another is a fair question, but no test of a change. */
    const char *foreign = isnan(options.fail_above) ? NULL : find_other_host(files);
    const struct result_pair *pairs = judge(matches, &options, coarsest, foreign, report);

    each_item(runs ? json_at(report, "comparisons") : NULL, i, row) {
        bool boots = options.design == DESIGN_BOOTS;

        list_runs(runs, noted, &pairs[i].before,
                  boots ? "before" : phrase_of("in %s", json_text_at(first, "name")).text, row);
        list_runs(runs, noted, &pairs[i].after,
                  boots ? "after" : phrase_of("in %s", json_text_at(row, "file")).text, row);
    }
    return report;
}

/* `results` have one name. They are taken row by row; without a grid, all are in one row. */
static void match_points(const json_t *results, json_t *matches)
{
    json_t *rows = temporary(json_object());

    each_item(results, i, result)
        if (result_run_count(result))
            group_add(rows, json_text_at(result, "grid/row"), result);
    each_member(rows, name, row)
        for (size_t i = 1; i < json_array_size(row); i++)
            json_push(matches, json_pack("{sO sO}", "before", json_array_get(row, 0), "after",
                                         json_array_get(row, i)));
}

void compare_points(json_t *document, const struct compare_options *options)
{
    const json_t *groups = results_by_name(document);
    json_t *matches = temporary(json_array());

    each_member(groups, name, group)
        match_points(group, matches);
    judge(matches, options, json_at(document, "host"), NULL, document);
}
