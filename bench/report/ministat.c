#include "bench/report/ministat.h"

#include <stdlib.h>
#include <string.h>

#include "bench/report/table.h"
#include "bench/stats/student.h"

#define PLOT_COLUMNS (MAIL_COLUMNS - 2)
#define PLOT_ROWS 20
#define ALPHA 0.05

static const char symbols[] = "x+*%#@O";
#define MAX_SETS (sizeof(symbols) - 1)

struct plot {
    const json_t *results[MAX_SETS];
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

static void print_difference(struct printer *out, const struct series *before,
                             const struct series *after)
{
    struct student test = student_test(before, after, ALPHA);
    double mean = series_mean(before);

    if (min_u64(before->count, after->count) < 3) {
        emit(out, "Too few runs for a test: it takes 3 on each side\n");
        return;
    }
    emit(out, "%s at %.1f%% confidence\n", test.differs ? "Difference" : "No difference proven",
         100 * (1 - ALPHA));
    if (!test.differs)
        return;
    emit(out, "        %g +/- %g\n", test.difference, test.margin);
    if (mean > 0)
        emit(out, "        %g%% +/- %g%%\n", 100 * test.difference / mean,
             100 * test.margin / mean);
    emit(out, "        (Student's t, pooled s = %g)\n", test.pooled_stddev);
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
            if (i)
                print_difference(out, &plot->sets[0], set);
        }
    }
}

static void print_plot(struct printer *out, struct plot *plot)
{
    char border[PLOT_COLUMNS];

    emit(out, "\n");
    plot->low = INFINITY;
    plot->high = -INFINITY;
    for (size_t i = 0; i < plot->count; i++) {
        const struct series *set = &plot->sets[i];
        double mean = series_mean(set), stddev = series_stddev(set);

        emit_paragraph(out, "",
                       phrase_of("%c %s", symbols[i], result_title(plot->results[i]).text).text);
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

/* When the symbols run out, the next plot repeats the first result. */
static void print_plots(struct printer *out, const json_t *group)
{
    struct plot plot = {0};

    each_item(group, i, result) {
        struct series runs = series_of_list(&out->scratch, json_at(result, "runs"), NULL);

        if (!result_ok(result) || !runs.count)
            continue;
        if (plot.count == MAX_SETS) {
            print_plot(out, &plot);
            plot.count = 1;
        }
        plot.sets[plot.count] = runs;
        plot.results[plot.count++] = result;
    }
    if (plot.count)
        print_plot(out, &plot);
}

static void print_notes(struct printer *out, const json_t *result)
{
    struct phrase title = result_title(result);

    if (!result_run_count(result))
        emit_paragraph(out, "",
                       phrase_of("! %s has no runs (%s) %s", title.text,
                                 json_text_at(result, "status"), json_text_at(result, "reason"))
                           .text);
    each_item(json_at(result, "warnings"), i, warning)
        emit_paragraph(out, "", phrase_of("! %s: %s", title.text, json_string_value(warning)).text);
}

void print_dot_plots(struct printer *out, const json_t *document)
{
    const json_t *groups = results_by_name(&out->scratch, document);

    emit(out, "Each dot is the median of one fresh VM, in ns.\n");
    each_member(groups, name, group) {
        print_plots(out, group);
        each_item(group, i, result)
            print_notes(out, result);
    }
}

struct data_column {
    const json_t *result;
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

bool write_ministat(FILE *stream, const json_t *document, const struct style *style)
{
    struct printer out = {stream, SYNTAX_TEXT};
    size_t count = json_array_size(json_at(document, "results"));
    struct data_column *columns = calloc(count + 1, sizeof(*columns));

    (void)style;
    if (!columns)
        return false;
    each_item(json_at(document, "results"), i, result)
        columns[i] = (struct data_column){result, result_run_count(result), i};
    qsort(columns, count, sizeof(*columns), by_length);
    for (size_t i = 0; i < count; i++)
        emit(&out, "# %s: %s\n",
             columns[i].runs ? phrase_of("column %zu, ns", i + 1).text : "no runs",
             result_title(columns[i].result).text);
    for (size_t run = 0; run < columns[0].runs; run++) {
        for (size_t i = 0; run < columns[i].runs; i++)
            emit(&out, i ? "\t%s" : "%s",
                 phrase_value(json_array_get(json_at(columns[i].result, "runs"), run)).text);
        emit(&out, "\n");
    }
    free(columns);
    return printer_close(&out);
}
