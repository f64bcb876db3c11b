#include "bench/report/verdicts.h"

#include <string.h>

#include "bench/report/csv.h"
#include "bench/report/plot.h"

#define WIDEST_CHANGE 1e6 /* in percent; what lies beyond runs off the axis */
#define CHANGE_MARGIN 1.05

/* Null stands for a change from zero, which has no finite percentage. */
static struct phrase percent(const json_t *one, const char *key)
{
    if (!json_at(one, key))
        return phrase_of("-");
    return isnan(figure_at(one, key)) ? phrase_of("+inf")
                                      : phrase_of("%+.1f%%", figure_at(one, key));
}

/* A file must not choose classes of the style sheet itself. */
static const char *verdict_look(const json_t *one)
{
    static const char *const known[] = {"faster", "slower", "same"};

    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (!strcmp(json_text_at(one, "verdict"), known[i]))
            return known[i];
    return "inconclusive";
}

static struct axis change_axis(const json_t *comparisons, double min_effect)
{
    struct range range = {-fmax(2 * min_effect, 1), fmax(2 * min_effect, 1)};

    each_item(comparisons, i, one) {
        range_add(&range, figure_at(one, "low_pct"));
        range_add(&range, figure_at(one, "change_pct"));
        range_add(&range, figure_at(one, "high_pct"));
    }
    return (struct axis){fmax(range.low, -WIDEST_CHANGE) * CHANGE_MARGIN,
                         fmin(range.high, WIDEST_CHANGE) * CHANGE_MARGIN, STRIP_FROM, STRIP_TO,
                         .spell = phrase_percent};
}

static void plot_interval(struct table *table, const json_t *one, const struct axis *axis,
                          double min_effect)
{
    struct printer *out = table->out;
    double high = figure_at(one, "high_pct");

    strip_begin(table, axis, "the change and its interval");
    strip_span(out, axis, "zone", -min_effect, min_effect);
    emit(out, "<path class='zero' d='M%.1f 0V%.0f'/>", axis_place(axis, 0), STRIP_HEIGHT);
    strip_span(out, axis, phrase_of("band %s", verdict_look(one)).text, figure_at(one, "low_pct"),
               isnan(high) ? INFINITY : high);
    strip_mark(out, axis, phrase_of("fill %s", verdict_look(one)).text,
               figure_at(one, "change_pct"));
    emit(out, "</svg>");
}

static void add_row(struct table *table, const json_t *report, const json_t *one,
                    const struct axis *axis)
{
    const char *title = json_text_at(one, *json_text_at(one, "title") ? "title" : "probe");
    double p_value = figure_at(one, "p_adjusted");
    bool name_file = json_array_size(json_at(report, "files")) > 2;

    table_cell(table,
               name_file ? phrase_of("%s in %s", title, json_text_at(one, "file")).text : title);
    table_fields(table, one);
    table_cell(table, percent(one, "change_pct").text);
    table_cell(
        table,
        phrase_of("%s to %s", percent(one, "low_pct").text, percent(one, "high_pct").text).text);
    plot_interval(table, one, axis, figure_at(report, "criteria/min_effect_pct"));
    table_cell(table, isnan(p_value) ? "-" : phrase_of("%.2g", p_value).text);
    table_styled(table, verdict_look(one), json_text_at(one, "verdict"));
    if (json_number_at(one, "runs_needed") > 0)
        emit(table->out, ": needs %.0f runs a side", json_number_at(one, "runs_needed"));
    if (*json_text_at(one, "gate"))
        emit(table->out, " (gate: %s)", json_text_at(one, "gate"));
    table_end_row(table);
}

void print_comparisons(struct printer *out, const json_t *report)
{
    const json_t *comparisons = json_at(report, "comparisons");
    double alpha = figure_at(report, "criteria/alpha");
    double min_effect = figure_at(report, "criteria/min_effect_pct");
    struct axis axis = change_axis(comparisons, min_effect);
    struct phrase interval = phrase_of("%g%% interval", 100 * (1 - alpha));
    struct column columns[] = {
        {"against the first", COLUMN_TEXT},
        {"first ns", COLUMN_NUMBER, .path = "before", phrase_figure},
        {"this ns", COLUMN_NUMBER, .path = "after", phrase_figure},
        {"change", COLUMN_NUMBER},
        {isnan(alpha) ? "interval" : interval.text, COLUMN_NUMBER},
        {"", COLUMN_PLOT},
        {"Holm p", COLUMN_NUMBER},
        {"verdict", COLUMN_TEXT},
    };
    struct table table = {out, columns, COUNT_OF(columns), .gap = "  ", .html_row_a_line = true};

    if (!json_array_size(comparisons))
        return;
    if (out->syntax != SYNTAX_HTML)
        emit(out, "\n");
    while (table_pass(&table)) {
        each_item(comparisons, i, one)
            add_row(&table, report, one, &axis);
        strip_labels(&table, &axis);
    }
    if (out->syntax == SYNTAX_HTML)
        emit(out,
             "<p class='soft'>From each fresh VM's median. The dot is the change and the bar its "
             "interval. \"Same\" needs the whole bar in the grey zone (%s either way); "
             "\"inconclusive\" calls for more runs.</p>\n",
             phrase_percent(min_effect).text);
    else
        emit(out,
             "\nFrom each fresh VM's median; the change is the median over all pairs of VMs.\n"
             "\"same\" is within %g%%; \"inconclusive\" calls for more runs.\n",
             min_effect);
}

static struct phrase unmatched_line(const json_t *one)
{
    return phrase_of("%s in %s: %s", json_text_at(one, "title"), json_text_at(one, "file"),
                     json_text_at(one, "reason"));
}

static struct phrase difference_line(const json_t *one)
{
    struct phrase before = phrase_value(json_at(one, "before"));
    struct phrase after = phrase_value(json_at(one, "after"));

    return phrase_of("%s: %s, but %s in %s", json_text_at(one, "key"),
                     *before.text ? before.text : "unset", *after.text ? after.text : "unset",
                     json_text_at(one, "file"));
}

static void print_lines(struct printer *out, const char *heading, const json_t *list,
                        struct phrase (*line)(const json_t *item))
{
    bool html = out->syntax == SYNTAX_HTML, markdown = out->syntax == SYNTAX_MARKDOWN;

    if (!json_array_size(list))
        return;
    if (html)
        emit(out, "<details><summary class='warned'>%s (%zu)</summary><ul>", heading,
             json_array_size(list));
    else
        emit(out, markdown ? "\n%s:\n\n" : "\n%s:\n", heading);
    each_item(list, i, item)
        emit(out, html ? "<li>%s</li>" : markdown ? "- %s\n" : "  %s\n", line(item).text);
    if (html)
        emit(out, "</ul></details>\n");
}

void print_mismatches(struct printer *out, const json_t *report)
{
    print_lines(out, "Unmatched or not measured", json_at(report, "unmatched"), unmatched_line);
    print_lines(out, "Settings and hosts differ", json_at(report, "differences"), difference_line);
}

static bool print_report(struct printer *out, const json_t *report)
{
    emit(out, "Files: %s\n", phrase_value(json_at(report, "files")).text);
    print_comparisons(out, report);
    print_mismatches(out, report);
    print_lines(out, "Warnings", json_at(report, "warnings"), phrase_value);
    return printer_close(out);
}

bool write_verdicts(FILE *stream, const json_t *report, const struct style *style)
{
    return print_report(&(struct printer){stream, SYNTAX_TEXT, *style}, report);
}

bool write_verdicts_markdown(FILE *stream, const json_t *report, const struct style *style)
{
    return print_report(&(struct printer){stream, SYNTAX_MARKDOWN, *style}, report);
}

bool write_verdicts_csv(FILE *stream, const json_t *report, const struct style *style)
{
    static const char *const leading[] = {"probe", "change_pct", "p_value", "verdict", NULL};
    struct printer out = {stream, SYNTAX_CSV, *style};
    json_t *rows = printer_keep(&out, json_copy(json_at(report, "comparisons")));

    out.out_of_memory |= json_array_extend(rows, json_at(report, "unmatched")) < 0;
    print_csv(&out, rows, leading);
    return printer_close(&out);
}
