#include <string.h>

#include "bench/report/html/html.h"
#include "bench/report/parts.h"
#include "bench/report/plot.h"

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

/* The key to which the points give the most values. */
static const char *most_varied_key(const json_t *group)
{
    const char *best = "";
    size_t most = 0;

    each_member(json_at(group, "0/point"), key, unused) {
        json_t *values = temporary(json_object());

        each_item(group, i, result)
            json_put(values, phrase_value(json_object_get(json_at(result, "point"), key)).text,
                     json_true());
        best = json_object_size(values) > most ? key : best;
        most = max_u64(most, json_object_size(values));
    }
    return best;
}

static struct phrase other_settings(const json_t *point, const char *except)
{
    struct phrase others = {""};

    each_member(point, key, value)
        if (strcmp(key, except) != 0)
            others = phrase_of("%s%s%s=%s", others.text, *others.text ? " " : "", key,
                               phrase_value(value).text);
    return others;
}

void html_sweep_chart(struct printer *out, const json_t *group)
{
    const char *key = most_varied_key(group);
    json_t *rows = temporary(json_array());
    struct range all = EMPTY_RANGE;

    each_item(group, i, result) {
        const json_t *point = json_at(result, "point");
        double median = result_median(result);
        struct range runs = range_of_runs(result);

        range_add_positive(&all, median);
        json_push(
            rows,
            json_pack(
                "[oooooo]", json_text(result_title(result).text),
                json_text(
                    phrase_value(json_object_get(point, key) ?: json_at(result, "label")).text),
                json_text(other_settings(point, key).text), json_figure(median),
                json_figure(runs.low), json_figure(runs.high)));
    }
    emit(out, "<h4>%s</h4>", result_name(json_array_get(group, 0)));
    print_chart(
        out, temporary(json_pack("{s[ssssss] sO s{ss ss ss s[s] s[s] s[s] ss sb}}", "columns", "",
                                 *key ? key : "point", "other settings", "median", "the fastest VM",
                                 "the slowest", "rows", rows, "chart", "kind", "lines", "x",
                                 *key ? key : "point", "group", "other settings", "values",
                                 "median", "low", "the fastest VM", "high", "the slowest", "unit",
                                 "ns", "log", all.high > LOG_RATIO * all.low)));
}

/* Of very many runs, evenly spaced ranks are drawn, with both extremes. */
static void add_point(struct table *table, const json_t *result, const struct axis *axis)
{
    struct printer *out = table->out;
    struct series runs = series_of_list(json_at(result, "runs"), NULL);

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
