/* The dot plot and `x + *` table of kernel mails, laid out as by ministat: ASCII in 72 columns. */
#include <string.h>

#include "bench/host/fingerprint.h"
#include "bench/report/formats.h"
#include "bench/result/fields.h"
#include "bench/stats/student.h"

#define MAIL_COLUMNS 72
#define PLOT_COLUMNS (MAIL_COLUMNS - 2)
#define PLOT_ROWS 20
#define ALPHA 0.05
#define ASCII_MAX 0x7e

static const char symbols[] = "x+*%#@O";
#define MAX_SETS (sizeof(symbols) - 1)

struct plot {
    struct series sets[MAX_SETS];
    size_t count;
    double low, high;
};

static void print_wrapped(FILE *out, const char *text)
{
    for (const char *indent = ""; *text; indent = "  ") {
        size_t room = MAIL_COLUMNS - strlen(indent), length = strlen(text);

        if (length > room) {
            const char *space = memrchr(text + 1, ' ', room);

            length = space ? (size_t)(space - text) : room;
        }
        fputs(indent, out);
        for (; length; length--, text++)
            fputc((unsigned char)*text < ' ' || (unsigned char)*text > ASCII_MAX ? '?' : *text,
                  out);
        fputc('\n', out);
        text += strspn(text, " ");
    }
}

static size_t column_of(const struct plot *plot, double value)
{
    double share = plot->high > plot->low ? (value - plot->low) / (plot->high - plot->low) : 0.5;

    return (size_t)lround(fmin(fmax(share, 0), 1) * (PLOT_COLUMNS - 1));
}

/* Dots pile up, so that sets which overlap do not hide each other. */
static void print_dots(FILE *out, const struct plot *plot)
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
        fprintf(out, "|%.*s|\n", PLOT_COLUMNS, rows[tallest]);
}

/* One deviation either side of the average, A; M is the median. */
static void print_bar(FILE *out, const struct plot *plot, const struct series *set)
{
    double mean = series_mean(set), stddev = series_stddev(set);
    size_t left = column_of(plot, mean - stddev), right = column_of(plot, mean + stddev);
    char row[PLOT_COLUMNS];

    memset(row, ' ', sizeof(row));
    for (size_t i = left; i <= right; i++)
        row[i] = i == left || i == right ? '|' : '_';
    row[column_of(plot, series_median(set))] = 'M';
    row[column_of(plot, mean)] = 'A';
    fprintf(out, "|%.*s|\n", PLOT_COLUMNS, row);
}

static void print_border(FILE *out)
{
    for (int i = 0; i < MAIL_COLUMNS; i++)
        fputc(i == 0 || i == MAIL_COLUMNS - 1 ? '+' : '-', out);
    fputc('\n', out);
}

static void print_difference(FILE *out, const struct series *before, const struct series *after)
{
    struct student test = student_test(before, after, ALPHA);
    double mean = series_mean(before);

    if (min_u64(before->count, after->count) < 3) {
        fputs("Too few runs for a test: it takes 3 on each side\n", out);
        return;
    }
    fprintf(out, "%s at %.1f%% confidence\n", test.differs ? "Difference" : "No difference proven",
            100 * (1 - ALPHA));
    if (!test.differs)
        return;
    fprintf(out, "        %g +/- %g\n", test.difference, test.margin);
    if (mean > 0)
        fprintf(out, "        %g%% +/- %g%%\n", 100 * test.difference / mean,
                100 * test.margin / mean);
    fprintf(out, "        (Student's t, pooled s = %g)\n", test.pooled_stddev);
}

static void print_plot(FILE *out, const struct plot *plot)
{
    print_border(out);
    print_dots(out, plot);
    for (size_t i = 0; i < plot->count; i++)
        print_bar(out, plot, &plot->sets[i]);
    print_border(out);
    fprintf(out, "  %5s %12s %12s %12s %12s %12s\n", "N", "Min", "Max", "Median", "Avg", "Stddev");
    for (size_t i = 0; i < plot->count; i++) {
        const struct series *set = &plot->sets[i];

        fprintf(out, "%c %5zu %12.7g %12.7g %12.7g %12.7g %12.7g\n", symbols[i], set->count,
                set->values[0], set->values[set->count - 1], series_median(set), series_mean(set),
                series_stddev(set));
        if (i)
            print_difference(out, &plot->sets[0], set);
    }
}

static bool add_set(FILE *out, struct plot *plot, const json_t *result)
{
    struct series *set = &plot->sets[plot->count];
    struct error error;

    if (result_series(result, set, &error) < 0)
        return false;
    print_wrapped(out, phrase_of("%c %s", symbols[plot->count++], result_title(result).text).text);
    plot->low = fmin(plot->low, fmin(set->values[0], series_mean(set) - series_stddev(set)));
    plot->high =
        fmax(plot->high, fmax(set->values[set->count - 1], series_mean(set) + series_stddev(set)));
    return true;
}

/* When the symbols run out, the next plot repeats the first result. */
static bool print_plots(FILE *out, const json_t *measured)
{
    size_t count = json_array_size(measured), next = 1;
    bool complete = true;

    for (bool more = count > 0; complete && more; more = next < count) {
        struct plot plot = {.low = INFINITY, .high = -INFINITY};

        fputc('\n', out);
        complete = add_set(out, &plot, json_array_get(measured, 0));
        while (complete && plot.count < MAX_SETS && next < count)
            complete = add_set(out, &plot, json_array_get(measured, next++));
        if (complete)
            print_plot(out, &plot);
        while (plot.count)
            series_free(&plot.sets[--plot.count]);
    }
    return complete;
}

static bool print_group(FILE *out, const json_t *group)
{
    json_t *measured = json_array(), *result;
    bool complete = true;
    size_t index;

    json_array_foreach(group, index, result)
        if (result_run_count(result))
            complete = complete && json_array_append(measured, result) == 0;
    complete = complete && print_plots(out, measured);
    json_decref(measured);
    json_array_foreach(group, index, result) {
        const json_t *warnings = json_object_get(result, "warnings");
        struct phrase title = result_title(result);

        if (!result_run_count(result))
            print_wrapped(out,
                          phrase_of("! %s has no runs (%s) %s", title.text,
                                    json_text_at(result, "status"), json_text_at(result, "reason"))
                              .text);
        for (size_t i = 0; i < json_array_size(warnings); i++)
            print_wrapped(out, phrase_of("! %s: %s", title.text, text_in(warnings, i)).text);
    }
    return complete;
}

bool write_mail(FILE *out, const json_t *document, const struct style *style)
{
    const json_t *host = json_object_get(document, "host");
    const char *banners[HOST_MAX_BANNERS];
    size_t count = host_banners(host, banners);
    json_t *groups = results_by_name(document);
    bool complete = groups;

    (void)style;
    if (host)
        print_wrapped(out, host_title(host).text);
    for (size_t i = 0; i < count; i++)
        print_wrapped(out, banners[i]);
    print_wrapped(out, "Each dot is the median of one fresh VM, in ns.");
    for (size_t i = 0; complete && i < json_array_size(groups); i++)
        complete = print_group(out, json_array_get(groups, i));
    json_decref(groups);
    return complete;
}
