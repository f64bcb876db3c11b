#include <string.h>

#include "bench/compare/metric.h"
#include "bench/report/parts.h"
#include "bench/report/plot.h"
#include "vmm/text.h"

#define WIDEST_CHANGE 1e6 /* in percent; what lies beyond runs off the axis */
#define CHANGE_MARGIN 1.05
#define MAX_NAMED 5

/* Null stands for a change from zero, which has no finite percentage. */
static double percent_at(const json_t *row, const char *key)
{
    if (!json_at(row, key) || text_is(row, "doubt", "missing"))
        return NAN;
    return isnan(figure_at(row, key)) ? INFINITY : figure_at(row, key);
}

static struct phrase spell_change(const json_t *row)
{
    return phrase_change(percent_at(row, "change_pct"));
}

/* A file must not choose classes of the style sheet itself. */
static const char *verdict_look(const json_t *one)
{
    static const char *const known[] = {"faster", "slower", "same"};

    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (text_is(one, "verdict", known[i]))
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

/* A row's `before` or `after`, with digits enough to check the change against. */
static struct phrase spell_figure(const struct printer *out, const json_t *row, const char *key)
{
    double value = figure_at(row, key);

    if (isnan(value) || (text_is(row, "unit", "ns") && for_reader(out)))
        return phrase_duration(value);
    if (text_is(row, "unit", ""))
        return phrase_number(value);
    return phrase_of("%s %s",
                     (text_is(row, "unit", "exits") || text_is(row, "unit", "cores")
                          ? phrase_hundredths
                          : phrase_figure)(value)
                         .text,
                     json_text_at(row, "unit"));
}

/* As in the table of results. */
static const char *spell_proof(const json_t *one, const char *key)
{
    return text_is(one, key, "no") ? "NO" : json_text_at(one, key);
}

static struct phrase row_title(const json_t *report, const json_t *one)
{
    const char *title = json_text_at(one, "title");

    if (json_array_size(json_at(report, "files")) > 2 && !text_is(report, "design", "boots"))
        return phrase_of("%s in %s", title, json_text_at(one, "file"));
    return phrase_of("%s", title);
}

static void name_changed(char *text, size_t size, const json_t *rows)
{
    size_t named = min_u64(json_array_size(rows), MAX_NAMED);

    for (size_t i = 0; i < named; i++)
        text_append(text, size, "%s %s (%s)", i ? "," : ":",
                    json_text_at(json_array_get(rows, i), "title"),
                    spell_change(json_array_get(rows, i)).text);
    if (named < json_array_size(rows))
        text_append(text, size, " and %zu more", json_array_size(rows) - named);
}

void print_tally(struct printer *out, const json_t *report)
{
    json_t *verdicts = temporary(json_object());
    char text[8192] = "";

    each_item(json_at(report, "comparisons"), i, row)
        group_add(verdicts, verdict_look(row), row);
    if (!json_object_size(verdicts))
        return;
    text_append(text, sizeof(text), "%s:",
                text_is(report, "design", "boots") ? "After against before" : "Against the first");
    each_member(verdicts, verdict, rows) {
        text_append(text, sizeof(text), " %zu %s", json_array_size(rows), verdict);
        if (!strcmp(verdict, "slower") || !strcmp(verdict, "faster"))
            name_changed(text, sizeof(text), rows);
        text_append(text, sizeof(text), ".");
    }
    emit_gap(out);
    if (out->syntax == SYNTAX_HTML)
        emit(out, "<p class='answer'>%s</p>\n", text);
    else
        emit_paragraph(out, "", text);
}

static void add_row(struct table *table, const json_t *report, const json_t *one,
                    const struct axis *axis)
{
    double noise = figure_at(one, "noise_pct"), low = percent_at(one, "low_pct");
    const char *before = spell_proof(one, "proof_before"), *after = spell_proof(one, "proof_after");

    table_cell(table, row_title(report, one).text);
    table_fields(table, one);
    table_cell(table, spell_figure(table->out, one, "before").text);
    table_cell(table, spell_figure(table->out, one, "after").text);
    table_cell(table, spell_change(one).text);
    table_cell(table, isnan(low) ? "-" : phrase_interval(low, percent_at(one, "high_pct")).text);
    plot_interval(table, one, axis, figure_at(report, "criteria/min_effect_pct"));
    table_cell(table, isnan(noise) ? "-" : phrase_of("%.1f%%", noise).text);
    table_fields(table, one);
    table_cell(table, phrase_of("%s -> %s", phrase_hundredths(figure_at(one, "exits_before")).text,
                                phrase_hundredths(figure_at(one, "exits_after")).text)
                          .text);
    table_styled(table, json_is_true(json_at(one, "proof_changed")) ? "warned" : NULL,
                 strcmp(before, after) ? phrase_of("%s -> %s", before, after).text : before);
    table_styled(
        table, verdict_look(one),
        *json_text_at(one, "gate")
            ? phrase_of("%s (gate: %s)", json_text_at(one, "verdict"), json_text_at(one, "gate"))
                  .text
            : json_text_at(one, "verdict"));
    table_end_row(table);
}

static void print_rows(struct printer *out, const json_t *report, const json_t *comparisons)
{
    double alpha = figure_at(report, "criteria/alpha");
    struct axis axis = change_axis(comparisons, figure_at(report, "criteria/min_effect_pct"));
    bool boots = text_is(report, "design", "boots"), counts_exits = false, exits_changed = false;
    struct phrase interval = phrase_of("%g%% interval", 100 * (1 - alpha));

    each_item(comparisons, i, one) {
        counts_exits |= !isnan(figure_at(one, "exits_after")) && !text_is(one, "unit", "exits");
        exits_changed |=
            fabs(figure_at(one, "exits_after") - figure_at(one, "exits_before")) >= 0.5;
    }

    struct column columns[] = {
        {boots ? "probe" : "against the first", COLUMN_TEXT},
        {"metric", COLUMN_TEXT, .path = "metric", .hidden = !text_is(report, "metric", "default")},
        {boots ? "before" : "first", COLUMN_NUMBER},
        {boots ? "after" : "this", COLUMN_NUMBER},
        {"change", COLUMN_NUMBER},
        {isnan(alpha) ? "interval" : interval.text, COLUMN_NUMBER, .optional = 1},
        {"", COLUMN_PLOT},
        {"noise", COLUMN_NUMBER, .hidden = !boots, .optional = 2},
        {"needs", COLUMN_NUMBER, .path = "boots_needed", phrase_whole, .hidden = !boots},
        {"exits/op", COLUMN_NUMBER, .hidden = !counts_exits, .optional = exits_changed ? 0 : 2},
        {"proof", COLUMN_TEXT},
        {"verdict", COLUMN_TEXT},
    };
    struct table table = {out, columns, COUNT_OF(columns), .gap = "  "};
    const json_t *groups = by_subject(out, comparisons);

    while (table_pass(&table)) {
        each_member(groups, subject, rows) {
            table_heading(&table, subject);
            each_item(rows, i, one)
                add_row(&table, report, one, &axis);
        }
        strip_labels(&table, &axis);
    }
}

/* Prints the row of the grid that starts with comparison `next`, and returns the next row's. */
static size_t add_grid_row(struct table *table, const json_t *report, size_t next)
{
    const json_t *comparisons = json_at(report, "comparisons");
    const json_t *first = json_array_get(comparisons, next);
    size_t start = next;

    table_cell(table, json_text_at(first, "row"));
    for (size_t column = 0; column + 1 < table->count; column++) {
        const json_t *one = json_array_get(comparisons, next);

        if (figure_at(first, "column_before") == (double)column) {
            table_cell(table, spell_figure(table->out, first, "before").text);
        } else if (text_is(one, "row", json_text_at(first, "row")) &&
                   figure_at(one, "column_after") == (double)column) {
            table_styled(
                table, verdict_look(one),
                phrase_of("%s %s", spell_change(one).text, json_text_at(one, "verdict")).text);
            next++;
        } else {
            table_cell(table, "-");
        }
    }
    table_end_row(table);
    return max_u64(next, start + 1);
}

/* `against` has the titles of the columns. */
static void print_grid(struct printer *out, const json_t *report, const json_t *against)
{
    struct table table = {out, .count = json_array_size(against) + 1, .gap = "  "};

    table.columns = temporary_array(table.count, sizeof(*table.columns));

    table.columns[0].title = "each row against its first";
    each_item(against, i, title)
        table.columns[i + 1] = (struct column){text_in(against, i), COLUMN_NUMBER};
    emit_gap(out);
    while (table_pass(&table))
        for (size_t next = 0; next < json_array_size(json_at(report, "comparisons"));)
            next = add_grid_row(&table, report, next);
}

static struct phrase describe_method(const json_t *report)
{
    const char *figure =
        metric_kinds[metric_named(json_text_at(report, "comparisons/0/metric"))].words;
    double min_effect = figure_at(report, "criteria/min_effect_pct");
    double limit = figure_at(report, "criteria/fail_above_pct");
    struct phrase same = isnan(min_effect) ? (struct phrase){""}
                                           : phrase_of(" \"same\" is within %g%%.", min_effect);

    if (text_is(report, "metric", "default"))
        figure = metric_kinds[COMPARE_DEFAULT].words;
    if (!text_is(report, "design", "boots"))
        return phrase_of("From each run's %s.%s", figure, same.text);
    return phrase_of("From each file's %s%s.%s \"noise\" is the deviation between the boots of a "
                     "side; \"needs\" is the boots a side that find a change of %g%% nine times in "
                     "ten.",
                     figure,
                     json_is_true(json_at(report, "paired")) ? ", in pairs as they were taken" : "",
                     same.text, 2 * (isnan(limit) ? min_effect : limit));
}

static void print_files(struct printer *out, const char *title, const json_t *files)
{
    size_t count = json_array_size(files);

    if (count && out->syntax != SYNTAX_HTML)
        emit_paragraph(out, title,
                       (count > MAX_NAMED
                            ? phrase_of("%s and %zu more", text_in(files, 0), count - 1)
                            : phrase_value(files))
                           .text);
}

void print_comparisons(struct printer *out, const json_t *report)
{
    const json_t *comparisons = json_at(report, "comparisons");
    const json_t *against = json_at(report, "against");

    print_files(out, "Files: ", json_at(report, "files_before") ? NULL : json_at(report, "files"));
    print_files(out, "Before: ", json_at(report, "files_before"));
    print_files(out, "After: ", json_at(report, "files_after"));
    if (!json_array_size(comparisons))
        return;
    if (!json_array_size(against) || !is_brief(out)) {
        emit_gap(out);
        print_rows(out, report, comparisons);
    }
    if (json_array_size(against))
        print_grid(out, report, against);
    emit_gap(out);
    if (out->syntax == SYNTAX_HTML)
        emit(out, "<p class='soft'>%s The dot is the change and the bar its interval.</p>\n",
             describe_method(report).text);
    else
        emit_paragraph(out, "", describe_method(report).text);
}
