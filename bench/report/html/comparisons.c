/* The runs of a sweep's points, and changes with their intervals. */
#include "bench/report/heat_map.h"
#include "bench/report/html/parts.h"
#include "bench/report/verdicts.h"

#define MAX_RUNS_DRAWN 101
#define WIDEST_CHANGE 1e6 /* in percent; what lies beyond runs off the axis */
#define CHANGE_MARGIN 1.05
#define MEDIAN_INSET 4.0
#define INTERVAL_COLUMN 5 /* the strip stands before this cell of a verdict's row */

static bool is_point(const json_t *result)
{
    return result_run_count(result) && *json_text_at(result, "label") && !result_in_matrix(result);
}

/* Of very many runs, evenly spaced ranks are drawn, with both extremes. */
static bool print_point(FILE *out, const json_t *result, const struct axis *axis)
{
    struct series runs;
    struct error error;

    if (result_series(result, &runs, &error) < 0)
        return false;

    size_t drawn = min_u64(runs.count, MAX_RUNS_DRAWN);
    double median = series_median(&runs);
    markup(out, "<tr><td>%s</td><td class='n'>%zu</td>", json_text_at(result, "label"), runs.count);
    number_cell(out, phrase_time(median));
    strip_begin(out, axis, "the median of each run");
    strip_span(out, axis, "whisker", runs.values[0], runs.values[runs.count - 1]);
    for (size_t i = 0; i < drawn; i++)
        strip_mark(out, axis, "run c0", runs.values[i * (runs.count - 1) / max_u64(drawn - 1, 1)]);
    if (median > 0)
        markup(out, "<path class='median' d='M%.1f %.1fV%.1f'/>", axis_place(axis, median),
               MEDIAN_INSET, STRIP_HEIGHT - MEDIAN_INSET);
    strip_end(out);
    series_free(&runs);
    return true;
}

bool html_sweeps(FILE *out, const json_t *group)
{
    struct range range = EMPTY_RANGE;
    const json_t *result, *run;
    size_t index, rank, points = 0;
    bool complete = true;

    json_array_foreach(group, index, result) {
        if (!is_point(result))
            continue;
        points++;
        json_array_foreach(json_object_get(result, "runs"), rank, run)
            range_add_positive(&range, json_number_value(run));
    }
    if (points < 2)
        return true;

    struct axis axis = time_axis(range, STRIP_FROM, STRIP_TO);
    markup(out, "<h3>Sweep of %s</h3>\n", result_name(json_array_get(group, 0)));
    table_begin(out, "point|>runs|>median| ");
    json_array_foreach(group, index, result)
        complete = complete && (!is_point(result) || print_point(out, result, &axis));
    strip_labels(out, &axis, 3);
    table_end(out);
    markup(out, "<p class='soft'>Each dot is the median of one fresh VM, and the stroke is their "
                "median, on a log scale.</p>\n");
    return complete;
}

static struct axis change_axis(const json_t *comparisons, double min_effect)
{
    static const char *const keys[] = {"low_pct", "change_pct", "high_pct"};
    double high = fmax(2 * min_effect, 1), low = -high;

    for (size_t i = 0; i < json_array_size(comparisons); i++) {
        for (size_t k = 0; k < COUNT_OF(keys); k++) {
            low = fmin(low, figure_at(json_array_get(comparisons, i), keys[k]));
            high = fmax(high, figure_at(json_array_get(comparisons, i), keys[k]));
        }
    }
    return (struct axis){fmax(low, -WIDEST_CHANGE) * CHANGE_MARGIN,
                         fmin(high, WIDEST_CHANGE) * CHANGE_MARGIN, STRIP_FROM, STRIP_TO,
                         .spell = phrase_percent};
}

static void print_interval(FILE *out, const json_t *one, const struct axis *axis, double min_effect)
{
    const char *style = verdict_style(json_text_at(one, "verdict"));
    double high = figure_at(one, "high_pct");

    strip_begin(out, axis, "the change and its interval");
    strip_span(out, axis, "zone", -min_effect, min_effect);
    markup(out, "<path class='zero' d='M%.1f 0V%.0f'/>", axis_place(axis, 0), STRIP_HEIGHT);
    strip_span(out, axis, phrase_of("band %s", style).text, figure_at(one, "low_pct"),
               isnan(high) ? INFINITY : high);
    strip_mark(out, axis, phrase_of("fill %s", style).text, figure_at(one, "change_pct"));
    strip_end(out);
}

static void print_changes(FILE *out, const json_t *report, const json_t *comparisons)
{
    double min_effect = figure_at(json_object_get(report, "criteria"), "min_effect_pct");
    struct axis axis = change_axis(comparisons, min_effect);
    struct verdict_row row = verdict_header(report);
    const size_t last = VERDICT_COLUMNS - 1;
    const json_t *one;
    size_t index;

    table_begin(out, "");
    for (size_t i = 0; i <= last; i++)
        markup(out,
               i == INTERVAL_COLUMN ? "<th></th><th class='%s'>%s</th>" : "<th class='%s'>%s</th>",
               i % last ? "n" : "", row.cells[i].text);
    json_array_foreach(comparisons, index, one) {
        row = verdict_row(report, one);
        markup(out, "<tr><td>%s</td>", row.cells[0].text);
        for (size_t i = 1; i < last; i++) {
            if (i == INTERVAL_COLUMN)
                print_interval(out, one, &axis, min_effect);
            number_cell(out, row.cells[i]);
        }
        markup(out, "<td class='%s'>%s</td></tr>\n", verdict_style(json_text_at(one, "verdict")),
               row.cells[last].text);
    }
    strip_labels(out, &axis, INTERVAL_COLUMN);
    table_end(out);
    markup(out,
           "<p class='soft'>From each fresh VM's median. The dot is the change and the bar its "
           "interval. \"Same\" needs the whole bar in the grey zone (%s either way); "
           "\"inconclusive\" calls for more runs.</p>\n",
           phrase_percent(min_effect).text);
}

static void print_folded(FILE *out, const char *heading, const json_t *list,
                         struct phrase (*line)(const json_t *item))
{
    if (!json_array_size(list))
        return;
    markup(out, "<details><summary class='warned'>%s (%zu)</summary><ul>", heading,
           json_array_size(list));
    for (size_t i = 0; i < json_array_size(list); i++)
        markup(out, "<li>%s</li>", line(json_array_get(list, i)).text);
    markup(out, "</ul></details>\n");
}

void html_comparisons(FILE *out, const json_t *report)
{
    const json_t *comparisons = json_object_get(report, "comparisons");

    if (json_array_size(comparisons))
        print_changes(out, report, comparisons);
    else
        markup(out, "<p>The files have no measured result in common.</p>\n");
    print_folded(out, "Unmatched or not measured", json_object_get(report, "unmatched"),
                 unmatched_line);
    print_folded(out, "Settings and hosts differ", json_object_get(report, "differences"),
                 difference_line);
}
