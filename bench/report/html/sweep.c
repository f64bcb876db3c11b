#include "bench/report/html/sweep.h"

#include <string.h>

#include "bench/report/chart.h"
#include "bench/report/heat_map.h"
#include "bench/report/plot.h"

#define MAX_SETTINGS 16
#define MAX_RUNS_DRAWN 101
#define MEDIAN_INSET 4.0
#define LOG_RATIO 30 /* medians that span more get a logarithmic axis */

static bool is_point(const json_t *result)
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

/* Of very many runs, evenly spaced ranks are drawn, with both extremes. */
static void add_point(struct table *table, const json_t *result, const struct axis *axis)
{
    struct printer *out = table->out;
    struct series runs = series_of_list(&out->scratch, json_at(result, "runs"), NULL);

    if (!is_point(result) || !runs.count)
        return;

    size_t drawn = min_u64(runs.count, MAX_RUNS_DRAWN);
    double median = series_median(&runs);
    table_cell(table, json_text_at(result, "label"));
    table_cell(table, phrase_of("%zu", runs.count).text);
    table_cell(table, phrase_time(median).text);
    strip_begin(table, axis, "the median of each run");
    strip_span(out, axis, "whisker", runs.values[0], runs.values[runs.count - 1]);
    for (size_t i = 0; i < drawn; i++)
        strip_mark(out, axis, "run c0", runs.values[i * (runs.count - 1) / max_u64(drawn - 1, 1)]);
    if (median > 0)
        emit(out, "<path class='median' d='M%.1f %.1fV%.1f'/>", axis_place(axis, median),
             MEDIAN_INSET, STRIP_HEIGHT - MEDIAN_INSET);
    emit(out, "</svg>");
    table_end_row(table);
}

void html_sweep_runs(struct printer *out, const json_t *group)
{
    struct column columns[] = {
        {"point"}, {"runs", COLUMN_NUMBER}, {"median", COLUMN_NUMBER}, {" ", COLUMN_PLOT}};
    struct table table = {out, columns, COUNT_OF(columns)};
    struct range range = EMPTY_RANGE;

    if (!is_sweep(group))
        return;
    each_item(group, i, result)
        each_item(is_point(result) ? json_at(result, "runs") : NULL, r, run)
            range_add_positive(&range, json_number_value(run));

    struct axis axis = time_axis(range, STRIP_FROM, STRIP_TO);
    emit(out, "<h3>Sweep of %s</h3>\n", result_name(json_array_get(group, 0)));
    while (table_pass(&table)) {
        each_item(group, i, result)
            add_point(&table, result, &axis);
        strip_labels(&table, &axis);
    }
    emit(out, "<p class='soft'>Each dot is the median of one fresh VM, and the stroke is their "
              "median, on a log scale.</p>\n");
}
