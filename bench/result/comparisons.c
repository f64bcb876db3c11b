#include "bench/result/comparisons.h"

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

static void put_text(struct scratch *scratch, json_t *entry, const char *key, const char *text)
{
    if (text && *text)
        scratch_put(scratch, entry, key, json_string(text));
}

static void put_side(struct scratch *scratch, json_t *entry, const char *name,
                     const struct pair_side *side)
{
    const json_t *first = side_result(side, 0);
    json_t *column = json_at(first, "grid/column");
    size_t boots = json_array_size(side->result);

    put_text(scratch, entry, phrase_of("proof_%s", name).text, proof_name(side->proof));
    scratch_put(scratch, entry, phrase_of("exits_%s", name).text, json_figure(side->exits));
    put_text(scratch, entry, "tool", json_text_at(first, "imported/tool"));
    put_text(scratch, entry, "note", json_text_at(first, "imported/note"));
    if (column)
        scratch_put(scratch, entry, phrase_of("column_%s", name).text, json_incref(column));
    if (boots)
        scratch_put(scratch, entry, phrase_of("boots_%s", name).text, json_count(boots));
}

static json_t *describe(struct scratch *scratch, const struct result_pair *pair, json_t *file,
                        bool gated)
{
    const json_t *before = side_result(&pair->before, 0), *after = side_result(&pair->after, 0);
    const struct comparison *found = &pair->comparison;
    size_t boots = max_u64(pair->boots_needed, found->runs_needed);
    json_t *entry =
        json_pack("{ss ss sO* ss ss}", "probe", json_text_at(after, "probe"), "title",
                  result_title(after).text, "file", file, "label", json_text_at(after, "label"),
                  "baseline", json_text_at(before, "label"));

    scratch_put(scratch, entry, "before", json_figure(pair->before.median));
    scratch_put(scratch, entry, "after", json_figure(pair->after.median));
    scratch_put(scratch, entry, "runs_before", json_count(pair->before.runs));
    scratch_put(scratch, entry, "runs_after", json_count(pair->after.runs));
    scratch_put(scratch, entry, "change_pct", json_figure(found->change.estimate));
    scratch_put(scratch, entry, "low_pct", json_figure(found->change.low));
    scratch_put(scratch, entry, "high_pct", json_figure(found->change.high));
    scratch_put(scratch, entry, "p_value", real_or_null(found->p_value));
    scratch_put(scratch, entry, "p_adjusted", real_or_null(pair->p_adjusted));
    put_text(scratch, entry, "verdict", verdict_name(found->verdict));
    if (found->design == DESIGN_BOOTS) {
        scratch_put(scratch, entry, "noise_pct", json_figure(found->noise));
        scratch_put(scratch, entry, "boots_needed", boots ? json_count(boots) : json_null());
    } else if (found->runs_needed && !pair->from_totals) {
        scratch_put(scratch, entry, "runs_needed", json_count(found->runs_needed));
    }
    put_text(scratch, entry, "gate", gated ? gate_name(pair->gate) : NULL);
    put_side(scratch, entry, "before", &pair->before);
    put_side(scratch, entry, "after", &pair->after);
    scratch_put(scratch, entry, "proof_changed", json_boolean(pair->proof_changed));
    scratch_put(scratch, entry, "step_pct", json_figure(found->step));
    put_text(scratch, entry, "doubt", doubt_names[pair->doubt]);
    if (json_at(after, "grid"))
        put_text(scratch, entry, "row",
                 phrase_of("%s %s", result_name(after), json_text_at(after, "grid/row")).text);
    return entry;
}

/* `matches` is a list of {"before", "after"}, with a "file" if they come from files. */
static int judge(struct scratch *scratch, const json_t *matches, const struct standard *standard,
                 const json_t *host, json_t *report, struct error *error)
{
    size_t count = json_array_size(matches);
    struct result_pair *pairs = scratch_calloc(scratch, count, sizeof(*pairs));
    enum gate gate = count && !json_at(report, "unmatched/0") ? GATE_PASS : GATE_UNDECIDED;
    bool gated = !isnan(standard->fail_above);

    if (!pairs || scratch->failed)
        return error_no_memory(error);
    each_item(matches, i, match)
        pairs[i] = (struct result_pair){{json_at(match, "before")}, {json_at(match, "after")}};
    TRY(compare_pairs(pairs, count, standard, host, error));

    scratch_put(scratch, report, "comparisons", json_array());
    each_item(matches, i, match) {
        gate = gate_worse(gate, pairs[i].gate);
        scratch_push(scratch, json_at(report, "comparisons"),
                     describe(scratch, &pairs[i], json_at(match, "file"), gated));
    }
    scratch_put(scratch, report, "criteria",
                json_pack("{sf sf so}", "alpha", standard->alpha, "min_effect_pct",
                          standard->min_effect, "fail_above_pct",
                          json_figure(standard->fail_above)));
    put_text(scratch, report, "metric", compare_metric_names[standard->metric]);
    put_text(scratch, report, "design", design_names[standard->design]);
    put_text(scratch, report, "gate", gated ? gate_name(gate) : NULL);
    return 0;
}

/*
 * Every file was matched with the first. This gathers the matches of each of its results into one,
 * whose sides are lists. A result that no file after has is left out: it is listed as unmatched.
 */
static json_t *gather_boots(struct scratch *scratch, const json_t *matches)
{
    json_t *by_first = scratch_keep(scratch, json_object());
    json_t *gathered = scratch_keep(scratch, json_array());

    each_item(matches, index, match) {
        json_t *first = json_at(match, "before");
        struct phrase address = phrase_of("%p", (void *)first);

        if (!json_at(by_first, address.text))
            scratch_put(scratch, by_first, address.text, json_pack("{s[O]}", "before", first));
        scratch_group(scratch, json_at(by_first, address.text), json_text_at(match, "side"),
                      json_at(match, "after"));
    }
    each_member(by_first, address, match)
        if (json_at(match, "after"))
            scratch_push(scratch, gathered, json_incref(match));
    return gathered;
}

/* Adds a file's name to the report, with the warnings that it calls for. */
static void add_file(struct scratch *scratch, json_t *report, const json_t *files,
                     const json_t *file)
{
    const char *side = json_text_at(file, "side"), *banners[HOST_MAX_BANNERS];
    json_t *warnings = json_at(report, "warnings"), *name = json_at(file, "name");
    size_t count = host_banners(json_at(file, "document/host"), banners);

    scratch_push(scratch, json_at(report, "files"), json_incref(name));
    if (*side)
        scratch_group(scratch, report, phrase_of("files_%s", side).text, name);
    each_item(*side ? files : NULL, i, first) {
        if (!json_equal(json_at(file, "document"), json_at(first, "document")))
            continue;
        if (first != file)
            scratch_push(scratch, warnings,
                         json_sprintf("%s is a copy of %s, so it is no evidence of another boot.",
                                      json_string_value(name), json_text_at(first, "name")));
        break;
    }
    for (size_t i = 0; i < count; i++)
        if (find_text(warnings, banners[i]) == json_array_size(warnings))
            scratch_push(scratch, warnings, json_string(banners[i]));
}

int compare_files(const json_t *files, const struct standard *standard, json_t **report,
                  struct error *error)
{
    struct scratch scratch = {0};
    json_t *matches = scratch_keep(&scratch, json_array());
    json_t *made = json_pack("{s[] s[] s[] s[] s[]}", "files", "comparisons", "unmatched",
                             "differences", "warnings");
    const json_t *coarsest = NULL;

    if (standard->design != DESIGN_BOOTS)
        scratch_push(
            &scratch, json_at(made, "warnings"),
            json_string("Files taken at different times differ by the host's drift too, which no "
                        "test can tell from a change; 'exitlab sweep' interleaves its runs."));
    each_item(files, i, file) {
        const json_t *host = json_at(file, "document/host");

        if (counter_resolution_ns(host) > counter_resolution_ns(coarsest))
            coarsest = host;
        add_file(&scratch, made, files, file);
        if (i)
            match_files(&scratch, json_array_get(files, 0), file, matches, made);
    }
    if (standard->design == DESIGN_BOOTS)
        matches = gather_boots(&scratch, matches);

    int status = judge(&scratch, matches, standard, coarsest, made, error);
    if (!scratch_close(&scratch))
        status = error_no_memory(error);
    *report = json_finish(made, status == 0);
    return status;
}

/* `results` have one name. They are taken row by row; without a grid, all are in one row. */
static void match_points(struct scratch *scratch, const json_t *results, json_t *matches)
{
    json_t *rows = scratch_keep(scratch, json_object());

    each_item(results, i, result)
        if (result_run_count(result))
            scratch_group(scratch, rows, json_text_at(result, "grid/row"), result);
    each_member(rows, name, row)
        for (size_t i = 1; i < json_array_size(row); i++)
            scratch_push(scratch, matches,
                         json_pack("{sO sO}", "before", json_array_get(row, 0), "after",
                                   json_array_get(row, i)));
}

int compare_points(json_t *document, const struct standard *standard, struct error *error)
{
    struct scratch scratch = {0};
    const json_t *groups = results_by_name(&scratch, document);
    json_t *matches = scratch_keep(&scratch, json_array());

    each_member(groups, name, group)
        match_points(&scratch, group, matches);

    int status = judge(&scratch, matches, standard, json_at(document, "host"), document, error);
    return scratch_close(&scratch) ? status : error_no_memory(error);
}
