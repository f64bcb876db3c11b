#include "bench/result/comparisons.h"

#include <stdlib.h>
#include <string.h>

#include "bench/host/fingerprint.h"
#include "bench/result/matching.h"

static const char *const design_names[] = {
    [DESIGN_RUNS] = "runs", [DESIGN_BOOTS] = "boots", [DESIGN_ROUNDS] = "rounds"};

static const char *const doubt_names[] = {
    [DOUBT_MISSING] = "missing", [DOUBT_NOISE] = "noise", [DOUBT_RESOLUTION] = "resolution",
    [DOUBT_TOTALS] = "totals",   [DOUBT_PROOF] = "proof", [DOUBT_EXITS] = "exits",
};

static json_t *real_or_null(double value)
{
    return isnan(value) ? json_null() : json_real(value);
}

static bool put_text(json_t *entry, const char *key, const char *text)
{
    return !text || !*text || json_put(entry, key, json_string(text));
}

static bool put_side(json_t *entry, const char *name, const struct pair_side *side)
{
    const json_t *first = side_result(side, 0);
    json_t *column = json_at(first, "grid/column");

    return put_text(entry, phrase_of("proof_%s", name).text, proof_name(side->proof)) &&
           json_put(entry, phrase_of("exits_%s", name).text, json_figure(side->exits)) &&
           put_text(entry, "tool", json_text_at(first, "imported/tool")) &&
           put_text(entry, "note", json_text_at(first, "imported/note")) &&
           (!column || !json_object_set(entry, phrase_of("column_%s", name).text, column)) &&
           (!json_is_array(side->result) || json_put(entry, phrase_of("boots_%s", name).text,
                                                     json_count(json_array_size(side->result))));
}

static bool put_change(json_t *entry, const struct result_pair *pair)
{
    const struct comparison *found = &pair->comparison;

    return json_put(entry, "before", json_figure(pair->before.median)) &&
           json_put(entry, "after", json_figure(pair->after.median)) &&
           json_put(entry, "runs_before", json_count(pair->before.runs)) &&
           json_put(entry, "runs_after", json_count(pair->after.runs)) &&
           json_put(entry, "change_pct", json_figure(found->change.estimate)) &&
           json_put(entry, "low_pct", json_figure(found->change.low)) &&
           json_put(entry, "high_pct", json_figure(found->change.high)) &&
           json_put(entry, "p_value", real_or_null(found->p_value)) &&
           json_put(entry, "p_adjusted", real_or_null(pair->p_adjusted)) &&
           put_text(entry, "verdict", verdict_name(found->verdict));
}

static bool put_needs(json_t *entry, const struct result_pair *pair)
{
    const struct comparison *found = &pair->comparison;
    size_t boots = max_u64(pair->boots_needed, found->runs_needed);

    if (found->design == DESIGN_BOOTS)
        return json_put(entry, "noise_pct", json_figure(found->noise)) &&
               json_put(entry, "boots_needed", boots ? json_count(boots) : json_null());
    return !found->runs_needed || pair->from_totals ||
           json_put(entry, "runs_needed", json_count(found->runs_needed));
}

static json_t *describe(const struct result_pair *pair, json_t *file, bool gated)
{
    const json_t *before = side_result(&pair->before, 0), *after = side_result(&pair->after, 0);
    json_t *entry =
        json_pack("{ss ss sO* ss ss}", "probe", json_text_at(after, "probe"), "title",
                  result_title(after).text, "file", file, "label", json_text_at(after, "label"),
                  "baseline", json_text_at(before, "label"));
    bool complete =
        put_change(entry, pair) && put_needs(entry, pair) &&
        put_text(entry, "gate", gated ? gate_name(pair->gate) : NULL) &&
        put_side(entry, "before", &pair->before) && put_side(entry, "after", &pair->after) &&
        json_put(entry, "proof_changed", json_boolean(pair->proof_changed)) &&
        json_put(entry, "step_pct", json_figure(pair->comparison.step)) &&
        put_text(entry, "doubt", doubt_names[pair->doubt]) &&
        (!json_at(after, "grid") ||
         put_text(entry, "row",
                  phrase_of("%s %s", result_name(after), json_text_at(after, "grid/row")).text));

    return json_finish(entry, complete);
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
                                       json_figure(standard->fail_above))) &&
                    put_text(report, "metric", compare_metric_names[standard->metric]) &&
                    put_text(report, "design", design_names[standard->design]);

    for (size_t i = 0; complete && i < json_array_size(matches); i++) {
        json_t *file = json_object_get(json_array_get(matches, i), "file");

        gate = gate_worse(gate, pairs[i].gate);
        complete =
            json_push(json_object_get(report, "comparisons"), describe(&pairs[i], file, gated));
    }
    return complete && put_text(report, "gate", gated ? gate_name(gate) : NULL);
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

    for (size_t i = 0; i < count; i++)
        if (find_text(warnings, banners[i]) == json_array_size(warnings) &&
            !json_push(warnings, json_string(banners[i])))
            return false;
    return true;
}

/*
 * Every file was matched with the first. This gathers the matches of each of its results into one,
 * whose sides are lists. A result that no file after has is left out: it is listed as unmatched.
 */
static json_t *gather_boots(const json_t *matches)
{
    json_t *by_first = json_object(), *gathered = json_array();
    bool complete = by_first;

    each_item(matches, index, match) {
        json_t *first = json_object_get(match, "before");
        struct phrase address = phrase_of("%p", (void *)first);

        complete = complete &&
                   (json_object_get(by_first, address.text) ||
                    json_put(by_first, address.text, json_pack("{s[O]}", "before", first))) &&
                   group_add(json_object_get(by_first, address.text), json_text_at(match, "side"),
                             json_object_get(match, "after"));
    }
    each_member(by_first, key, match)
        if (json_object_get(match, "after"))
            complete = complete && !json_array_append(gathered, match);
    json_decref(by_first);
    return json_finish(gathered, complete);
}

static bool add_file(json_t *report, const json_t *files, size_t index, json_t *matches)
{
    const json_t *file = json_array_get(files, index),
                 *document = json_object_get(file, "document");
    json_t *warnings = json_object_get(report, "warnings"), *name = json_object_get(file, "name");
    const char *side = json_text_at(file, "side");
    bool complete = true;

    for (size_t i = 0; *side && complete && i < index; i++) {
        const json_t *other = json_array_get(files, i);

        if (!json_equal(document, json_object_get(other, "document")))
            continue;
        complete =
            json_push(warnings, json_sprintf("%s is a copy of %s, so it is no evidence of "
                                             "another boot.",
                                             json_string_value(name), json_text_at(other, "name")));
        break;
    }
    return complete && !json_array_append(json_object_get(report, "files"), name) &&
           (!*side || group_add(report, phrase_of("files_%s", side).text, name)) &&
           warn_of_host(warnings, document) &&
           (!index || match_files(json_array_get(files, 0), file, matches, report));
}

int compare_files(const json_t *files, const struct standard *standard, json_t **report,
                  struct error *error)
{
    json_t *made = json_pack("{s[] s[] s[] s[] s[]}", "files", "comparisons", "unmatched",
                             "differences", "warnings");
    json_t *matches = json_array();
    const json_t *coarsest = NULL;
    bool boots = standard->design == DESIGN_BOOTS;
    bool complete =
        matches && made &&
        (boots || json_push(json_object_get(made, "warnings"),
                            json_string("Files taken at different times differ by the host's drift "
                                        "too, which no test can tell from a change; 'exitlab "
                                        "sweep' interleaves its runs.")));

    for (size_t i = 0; complete && i < json_array_size(files); i++) {
        const json_t *host = json_at(json_array_get(files, i), "document/host");

        if (counter_resolution_ns(host) > counter_resolution_ns(coarsest))
            coarsest = host;
        complete = add_file(made, files, i, matches);
    }

    json_t *judged = boots ? gather_boots(matches) : json_incref(matches);
    int status = complete && judged ? judge(judged, standard, coarsest, made, error)
                                    : error_no_memory(error);
    json_decref(judged);
    json_decref(matches);
    *report = json_finish(made, status == 0);
    return status;
}

/* `results` have one name. They are taken row by row; without a grid, all are in one row. */
static bool match_points(const json_t *results, json_t *matches)
{
    json_t *rows = json_object();
    bool complete = rows;

    each_item(results, index, member)
        if (result_run_count(member))
            complete = complete && group_add(rows, json_text_at(member, "grid/row"), member);
    each_member(rows, name, member)
        for (size_t i = 1; complete && i < json_array_size(member); i++)
            complete = json_push(matches, json_pack("{sO sO}", "before", json_array_get(member, 0),
                                                    "after", json_array_get(member, i)));
    json_decref(rows);
    return complete;
}

int compare_points(json_t *document, const struct standard *standard, struct error *error)
{
    json_t *groups = results_by_name(document), *matches = json_array();
    bool complete = groups && matches;

    for (size_t i = 0; complete && i < json_array_size(groups); i++)
        complete = match_points(json_array_get(groups, i), matches);

    int status = complete
                     ? judge(matches, standard, json_object_get(document, "host"), document, error)
                     : error_no_memory(error);
    json_decref(groups);
    json_decref(matches);
    return status;
}
