#include <stdlib.h>
#include <string.h>

#include "bench/compare/metric.h"
#include "bench/document/watch.h"
#include "bench/report/parts.h"
#include "bench/report/table.h"

#define PLOT_COLUMNS (MAIL_COLUMNS - 2)
#define PLOT_ROWS 20

static const char symbols[] = "x+*%#@O";
#define MAX_SETS (sizeof(symbols) - 1)

struct plot {
    const char *titles[MAX_SETS];
    struct series sets[MAX_SETS];
    size_t count;
    double low, high;
};

static size_t column_of(const struct plot *plot, double value)
{
    double share = plot->high > plot->low ? (value - plot->low) / (plot->high - plot->low) : 0.5;

    return (size_t)lround(fmin(fmax(share, 0), 1) * (PLOT_COLUMNS - 1));
}

static void print_framed(struct printer *out, char frame, const char *row)
{
    emit(out, "%s\n", phrase_of("%c%.*s%c", frame, PLOT_COLUMNS, row, frame).text);
}

/* Dots pile up, so that sets which overlap do not hide each other. */
static void print_dots(struct printer *out, const struct plot *plot)
{
    char rows[PLOT_ROWS][PLOT_COLUMNS];
    size_t heights[PLOT_COLUMNS] = {0}, tallest = 0;

    memset(rows, ' ', sizeof(rows));
    for (size_t set = 0; set < plot->count; set++) {
        for (size_t i = 0; i < plot->sets[set].count; i++) {
            size_t column = column_of(plot, plot->sets[set].values[i]);

            if (heights[column] < PLOT_ROWS)
                rows[heights[column]++][column] = symbols[set];
            else
                rows[PLOT_ROWS - 1][column] = '^';
            tallest = max_u64(tallest, heights[column]);
        }
    }
    while (tallest--)
        print_framed(out, '|', rows[tallest]);
}

/* One deviation either side of the average, A; M is the median. */
static void print_bar(struct printer *out, const struct plot *plot, const struct series *set)
{
    double mean = series_mean(set), stddev = series_stddev(set);
    size_t left = column_of(plot, mean - stddev), right = column_of(plot, mean + stddev);
    char row[PLOT_COLUMNS];

    memset(row, ' ', sizeof(row));
    for (size_t i = left; i <= right; i++)
        row[i] = i == left || i == right ? '|' : '_';
    row[column_of(plot, series_median(set))] = 'M';
    row[column_of(plot, mean)] = 'A';
    print_framed(out, '|', row);
}

static void print_statistics(struct printer *out, const struct plot *plot)
{
    struct column columns[] = {
        {"", COLUMN_TEXT, 1},          {"N", COLUMN_NUMBER, 5},       {"Min", COLUMN_NUMBER, 12},
        {"Max", COLUMN_NUMBER, 12},    {"Median", COLUMN_NUMBER, 12}, {"Avg", COLUMN_NUMBER, 12},
        {"Stddev", COLUMN_NUMBER, 12},
    };
    struct table table = {out, columns, COUNT_OF(columns)};

    while (table_pass(&table)) {
        for (size_t i = 0; i < plot->count; i++) {
            const struct series *set = &plot->sets[i];
            double figures[] = {(double)set->count, set->values[0],   set->values[set->count - 1],
                                series_median(set), series_mean(set), series_stddev(set)};

            table_cell(&table, phrase_of("%c", symbols[i]).text);
            for (size_t f = 0; f < COUNT_OF(figures); f++)
                table_cell(&table, phrase_of("%.7g", figures[f]).text);
            table_end_row(&table);
        }
    }
}

static void print_plot(struct printer *out, struct plot *plot)
{
    char border[PLOT_COLUMNS];

    emit_gap(out);
    plot->low = INFINITY;
    plot->high = -INFINITY;
    for (size_t i = 0; i < plot->count; i++) {
        const struct series *set = &plot->sets[i];
        double mean = series_mean(set), stddev = series_stddev(set);

        emit_paragraph(out, "", phrase_of("%c %s", symbols[i], plot->titles[i]).text);
        plot->low = fmin(plot->low, fmin(set->values[0], mean - stddev));
        plot->high = fmax(plot->high, fmax(set->values[set->count - 1], mean + stddev));
    }
    memset(border, '-', sizeof(border));
    print_framed(out, '+', border);
    print_dots(out, plot);
    for (size_t i = 0; i < plot->count; i++)
        print_bar(out, plot, &plot->sets[i]);
    print_framed(out, '+', border);
    print_statistics(out, plot);
}

/*
 * A list of {"name", "title", "metric", "unit", "values"}. A comparison of files brings its own.
 * Otherwise there is one for each result, by the metric that the document's verdicts rest on.
 */
static const json_t *sets_of(const json_t *document, bool ticks)
{
    json_t *sets = temporary(json_array()), *metrics = temporary(json_object());

    if (json_at(document, "files"))
        return json_at(document, "runs");
    each_item(json_at(document, "comparisons"), i, row)
        json_object_set(metrics, json_text_at(row, "probe"), row);
    const json_t *results = results_of(document);

    each_item(results, i, result) {
        const json_t *row = json_object_get(metrics, json_text_at(result, "probe"));
        enum compare_metric metric =
            metric_named(json_text_at(row, "metric"))
                ?: json_at(result, "crowd") && !json_at(result, "run_figures/score")
                   ? COMPARE_P50
                   : metric_for(result, result);
        struct series runs = metric_of_runs(result, metric, ticks);
        json_t *values = json_array();

        for (size_t run = 0; run < runs.count; run++)
            json_push(values, json_figure(runs.values[run]));
        json_push(sets, json_pack("{ss so ss ss so}", "name", result_name(result), "title",
                                  json_text(result_title(result).text), "metric",
                                  metric_kinds[metric].name, "unit",
                                  json_at(result, "imported") ? json_text_at(result, "unit")
                                                              : metric_unit(metric, ticks),
                                  "values", values));
    }
    return sets;
}

/* When the symbols run out, the next plot repeats the first set. */
static void print_plots(struct printer *out, const json_t *group, bool of_boots)
{
    const char *unit = json_text_at(group, "0/unit");
    struct plot plot = {0};

    each_item(group, i, set) {
        if (plot.count == MAX_SETS) {
            print_plot(out, &plot);
            plot.count = 1;
        }
        plot.sets[plot.count] = series_of_list(json_at(set, "values"), NULL);
        plot.titles[plot.count++] = json_text_at(set, "title");
    }
    print_plot(out, &plot);
    emit_paragraph(out, "",
                   phrase_of("Each dot is one %s's %s%s%s.", of_boots ? "file" : "run",
                             metric_kinds[metric_named(json_text_at(group, "0/metric"))].words,
                             *unit ? ", in " : "", unit)
                       .text);
}

void print_dot_plots(struct printer *out, const json_t *document)
{
    const json_t *sets = sets_of(document, out->style.ticks);
    json_t *groups = temporary(json_object());

    each_item(sets, i, set)
        if (series_of_list(json_at(set, "values"), NULL).count)
            group_add(groups, json_text_at(set, "name"), set);
    each_member(groups, name, group)
        print_plots(out, group, text_is(document, "design", "boots"));
}

struct data_column {
    const json_t *set;
    size_t runs, place;
};

/* ministat cannot see an empty cell, so the columns that end early must come last. */
static int by_length(const void *left, const void *right)
{
    const struct data_column *a = left, *b = right;

    if (a->runs != b->runs)
        return a->runs > b->runs ? -1 : 1;
    return (a->place > b->place) - (a->place < b->place);
}

void write_ministat(FILE *stream, const json_t *document, const struct style *style)
{
    struct printer out = {stream, SYNTAX_TEXT};
    const json_t *sets = sets_of(document, style->ticks);
    size_t count = json_array_size(sets);
    struct data_column *columns = temporary_array(count + 1, sizeof(*columns));

    each_item(sets, i, set)
        columns[i] = (struct data_column){set, json_array_size(json_at(set, "values")), i};
    qsort(columns, count, sizeof(*columns), by_length);
    for (size_t i = 0; i < count; i++) {
        const json_t *set = columns[i].set;
        const char *unit = json_text_at(set, text_is(set, "unit", "") ? "metric" : "unit");

        emit(&out, "# %s: %s\n",
             columns[i].runs ? phrase_of("column %zu, %s", i + 1, unit).text : "no runs",
             json_text_at(set, "title"));
    }
    for (size_t run = 0; run < columns[0].runs; run++) {
        for (size_t i = 0; run < columns[i].runs; i++)
            emit(&out, i ? "\t%s" : "%s",
                 phrase_value(json_array_get(json_at(columns[i].set, "values"), run)).text);
        emit(&out, "\n");
    }
}
