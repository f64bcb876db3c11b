#include "bench/report/html/answer.h"

#include <string.h>

#include "bench/report/chart.h"
#include "bench/report/heat_map.h"
#include "bench/report/plot.h"

#define MAX_SETTINGS 16
#define LOG_RATIO 30 /* medians that span more get a logarithmic axis */

bool is_point(const json_t *result)
{
    return result_run_count(result) && *json_text_at(result, "label") && !result_in_matrix(result);
}

bool is_sweep(const json_t *group)
{
    size_t points = 0;

    each_item(group, i, result)
        points += is_point(result);
    return points > 1;
}

struct phrase page_question(const json_t *page)
{
    const json_t *files = json_at(page, "files"), *results = json_at(files, "0/document/results");
    const char *name = result_name(json_array_get(results, 0));

    if (json_array_size(files) > 1)
        return phrase_of("What changed from %s to %s?", json_text_at(files, "0/name"),
                         json_array_size(files) > 2 ? "the other files"
                                                    : json_text_at(files, "1/name"));
    if (*json_text_at(files, "0/document/study/title"))
        return phrase_of("%s", json_text_at(files, "0/document/study/title"));
    each_item(results, i, result)
        name = strcmp(name, result_name(result)) ? "" : name;
    name = *name ? name : "each operation";
    if (result_in_matrix(json_array_get(results, 0)))
        return phrase_of("What does %s cost between each pair of vCPUs?", name);
    if (is_sweep(results))
        return phrase_of("How does the cost of %s change with its settings?", name);
    return phrase_of("What does %s cost on this host?", name);
}

void html_extremes(struct printer *out, const json_t *results)
{
    const json_t *least = NULL, *most = NULL;
    size_t proven = 0, measured = 0;

    each_item(results, i, result) {
        double p50 = result_median(result);

        if (isnan(p50))
            continue;
        measured++;
        proven += !strcmp(result_proof(result), "ok");
        least = !least || p50 < figure_at(least, "p50") ? result : least;
        most = !most || p50 > figure_at(most, "p50") ? result : most;
    }
    if (!measured)
        return;
    emit(out,
         least == most ? "<p class='answer'>The median is <b>%s</b> (%s)"
                       : "<p class='answer'>Medians run from <b>%s</b> (%s)",
         phrase_duration(figure_at(least, "p50")).text, result_title(least).text);
    if (least != most)
        emit(out, " to <b>%s</b> (%s)", phrase_duration(figure_at(most, "p50")).text,
             result_title(most).text);
    emit(out, ". Proof is ok for %zu of %zu.", proven, measured);
    if (measured < json_array_size(results))
        emit(out, " Not measured: %zu.", json_array_size(results) - measured);
    emit(out, "</p>\n");
}

/* Splits a label such as "halt-poll=0 idle=1ms" into its word at `index` and the other words. */
static struct phrase split_label(const json_t *result, size_t index, struct phrase *others)
{
    const char *label = json_text_at(result, "label"), *word = label;

    for (; index; index--) {
        word += strcspn(word, " ");
        word += strspn(word, " ");
    }

    int length = (int)strcspn(word, " ");
    *others = phrase_of("%.*s%s", (int)(word - label), label, word + length);
    return phrase_of("%.*s", length, word);
}

static size_t most_varied_word(struct printer *out, const json_t *group)
{
    size_t best = 0, most = 0;
    struct phrase others;

    for (size_t index = 0; index < MAX_SETTINGS; index++) {
        json_t *values = scratch_keep(&out->scratch, json_object());

        each_item(group, i, result)
            scratch_group(&out->scratch, values, split_label(result, index, &others).text, result);
        best = json_object_size(values) > most ? index : best;
        most = max_u64(most, json_object_size(values));
    }
    return best;
}

void html_sweep_chart(struct printer *out, const json_t *group)
{
    size_t index = most_varied_word(out, group);
    json_t *rows = scratch_keep(&out->scratch, json_array());
    struct range all = EMPTY_RANGE;
    struct phrase others, setting = split_label(json_array_get(group, 0), index, &others);

    each_item(group, i, result) {
        struct phrase word = split_label(result, index, &others);
        const char *equals = strchr(word.text, '=');
        double median = result_median(result);
        struct range runs = range_of_runs(result);

        range_add_positive(&all, median);
        scratch_push(&out->scratch, rows,
                     json_pack("[oooooo]", json_text(result_title(result).text),
                               json_text(equals ? equals + 1 : word.text), json_text(others.text),
                               json_figure(median), json_figure(runs.low), json_figure(runs.high)));
    }
    setting.text[strcspn(setting.text, "=")] = '\0';
    emit(out, "<h4>%s</h4>", result_name(json_array_get(group, 0)));
    print_chart(
        out, scratch_keep(&out->scratch,
                          json_pack("{s[ssssss] sO s{ss ss ss s[s] s[s] s[s] ss sb}}", "columns",
                                    "", setting.text, "other settings", "median", "the fastest VM",
                                    "the slowest", "rows", rows, "chart", "kind", "lines", "x",
                                    setting.text, "group", "other settings", "values", "median",
                                    "low", "the fastest VM", "high", "the slowest", "unit", "ns",
                                    "log", all.high > LOG_RATIO * all.low)));
}
