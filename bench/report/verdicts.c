#include "bench/report/verdicts.h"

#include <string.h>

#include "bench/report/plot.h"
#include "bench/report/terminal.h"

#define WIDEST_CHANGE 1e6 /* in percent; what lies beyond runs off the axis */
#define CHANGE_MARGIN 1.05
#define MAX_NAMED 5

/* Null stands for a change from zero, which has no finite percentage. */
static struct phrase percent(const json_t *one, const char *key)
{
    if (!json_at(one, key) || text_is(one, "doubt", "missing"))
        return phrase_of("-");
    return isnan(figure_at(one, key)) ? phrase_of("+inf")
                                      : phrase_of("%+.1f%%", figure_at(one, key));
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

static spelling *metric_spelling(const json_t *report)
{
    return text_is(report, "metric", "exits") ? phrase_hundredths : phrase_figure;
}

static const char *unit_of(const json_t *report)
{
    return text_is(report, "metric", "exits")  ? "exits"
           : text_is(report, "unit", "cycles") ? "cycles"
                                               : "ns";
}

/* As in the table of results. */
static const char *spell_proof(const json_t *one, const char *key)
{
    return text_is(one, key, "no") ? "NO" : json_text_at(one, key);
}

static struct phrase row_title(const json_t *report, const json_t *one)
{
    const char *title = json_text_at(one, *json_text_at(one, "title") ? "title" : "probe");

    if (json_array_size(json_at(report, "files")) > 2 && !text_is(report, "design", "boots"))
        return phrase_of("%s in %s", title, json_text_at(one, "file"));
    return phrase_of("%s", title);
}

static void print_changed(struct printer *out, const json_t *ones)
{
    size_t named = min_u64(json_array_size(ones), MAX_NAMED);

    for (size_t i = 0; i < named; i++) {
        const json_t *one = json_array_get(ones, i);

        emit(out, "%s %s", i ? "," : ":",
             json_text_at(one, json_at(one, "title") ? "title" : "probe"));
        if (!isnan(figure_at(one, "change_pct")))
            emit(out, " (%s)", printer_readable(out, percent(one, "change_pct").text));
    }
    if (named < json_array_size(ones))
        emit(out, " and %zu more", json_array_size(ones) - named);
}

void print_tally(struct printer *out, const json_t *report)
{
    json_t *verdicts = scratch_keep(&out->scratch, json_object());
    bool html = out->syntax == SYNTAX_HTML;

    each_item(json_at(report, "comparisons"), i, one)
        scratch_group(&out->scratch, verdicts, json_text_at(one, "verdict"), one);
    if (!json_object_size(verdicts))
        return;
    emit(out, html ? "<p class='answer'>%s:" : "%s:",
         text_is(report, "design", "boots") ? "After against before" : "Against the first");
    each_member(verdicts, verdict, ones) {
        emit(out, html ? " <b>" : " ");
        emit_styled(out, "heading", phrase_of("%zu %s", json_array_size(ones), verdict).text);
        if (html)
            emit(out, "</b>");
        if (!strcmp(verdict, "slower") || !strcmp(verdict, "faster"))
            print_changed(out, ones);
        emit(out, ".");
    }
    emit(out, html ? "</p>\n" : "\n");
}

static void add_row(struct table *table, const json_t *report, const json_t *one,
                    const struct axis *axis)
{
    double p_value = figure_at(one, "p_adjusted"), noise = figure_at(one, "noise_pct");

    table_cell(table, row_title(report, one).text);
    table_fields(table, one);
    table_cell(table, percent(one, "change_pct").text);
    table_cell(
        table,
        phrase_of("%s to %s", percent(one, "low_pct").text, percent(one, "high_pct").text).text);
    plot_interval(table, one, axis, figure_at(report, "criteria/min_effect_pct"));
    table_cell(table, isnan(p_value) ? "-" : phrase_of("%.2g", p_value).text);
    table_cell(table, isnan(noise) ? "-" : phrase_of("%.1f%%", noise).text);
    table_cell(table, json_number_at(one, "boots_needed") > 0
                          ? phrase_value(json_at(one, "boots_needed")).text
                          : "-");
    table_cell(table, phrase_of("%s -> %s", phrase_hundredths(figure_at(one, "exits_before")).text,
                                phrase_hundredths(figure_at(one, "exits_after")).text)
                          .text);
    table_styled(
        table, json_is_true(json_at(one, "proof_changed")) ? "warned" : NULL,
        phrase_of("%s -> %s", spell_proof(one, "proof_before"), spell_proof(one, "proof_after"))
            .text);
    table_styled(table, verdict_look(one), json_text_at(one, "verdict"));
    if (json_number_at(one, "runs_needed") > 0 && !is_brief(table->out))
        emit(table->out, ": needs %.0f runs a side", json_number_at(one, "runs_needed"));
    if (*json_text_at(one, "gate"))
        emit(table->out, " (gate: %s)", json_text_at(one, "gate"));
    table_end_row(table);
}

static void print_rows(struct printer *out, const json_t *report, const json_t *comparisons)
{
    double alpha = figure_at(report, "criteria/alpha");
    struct axis axis = change_axis(comparisons, figure_at(report, "criteria/min_effect_pct"));
    bool boots = text_is(report, "design", "boots"), old = !json_at(comparisons, "0/proof_before");
    struct phrase interval = phrase_of("%g%% interval", 100 * (1 - alpha));
    struct phrase before = phrase_of("%s %s", boots ? "before" : "first", unit_of(report));
    struct phrase after = phrase_of("%s %s", boots ? "after" : "this", unit_of(report));
    struct column columns[] = {
        {boots ? "probe" : "against the first", COLUMN_TEXT},
        {before.text, COLUMN_NUMBER, .path = "before", metric_spelling(report)},
        {after.text, COLUMN_NUMBER, .path = "after", metric_spelling(report)},
        {"change", COLUMN_NUMBER},
        {isnan(alpha) ? "interval" : interval.text, COLUMN_NUMBER, .optional = 1},
        {"", COLUMN_PLOT},
        {"Holm p", COLUMN_NUMBER, .optional = 2},
        {"noise", COLUMN_NUMBER, .hidden = !boots},
        {"needs", COLUMN_NUMBER, .hidden = !boots},
        {"exits/op", COLUMN_NUMBER, .hidden = old || text_is(report, "metric", "exits")},
        {"proof", COLUMN_TEXT, .hidden = old},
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
            table_cell(table,
                       phrase_of("%s %s", metric_spelling(report)(figure_at(first, "before")).text,
                                 unit_of(report))
                           .text);
        } else if (text_is(one, "row", json_text_at(first, "row")) &&
                   figure_at(one, "column_after") == (double)column) {
            table_styled(
                table, verdict_look(one),
                phrase_of("%s %s", percent(one, "change_pct").text, json_text_at(one, "verdict"))
                    .text);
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

    table.columns = scratch_calloc(&out->scratch, table.count, sizeof(*table.columns));
    if (!table.columns)
        return;
    table.columns[0].title = "each row against its first";
    each_item(against, i, title)
        table.columns[i + 1] = (struct column){text_in(against, i), COLUMN_NUMBER};
    emit_gap(out);
    while (table_pass(&table))
        for (size_t next = 0; next < json_array_size(json_at(report, "comparisons"));)
            next = add_grid_row(&table, report, next);
}

struct phrase explain_doubt(const json_t *report, const json_t *one)
{
    double boots = figure_at(one, "boots_needed");

    if (text_is(one, "doubt", "missing"))
        return phrase_of("a side has no figure for %s", json_text_at(report, "metric"));
    if (text_is(one, "doubt", "proof"))
        return phrase_of("its proof changed, so the figures may be of different paths");
    if (text_is(one, "doubt", "exits"))
        return phrase_of("it takes more exits than it did; see --metric exits");
    if (text_is(one, "doubt", "totals"))
        return phrase_of("a file has only one %s for all its runs; measure again, or give several "
                         "files a side",
                         json_text_at(report, "metric"));
    if (text_is(one, "doubt", "resolution"))
        return phrase_of("it is measured in steps of %.1f%%, too coarse for this limit; raise the "
                         "limit, or use --metric mean, which is not rounded",
                         figure_at(one, "step_pct"));
    if (json_at(one, "tool") && !text_is(report, "design", "boots"))
        return phrase_of("%s gives one run each time; repeat it into the same file",
                         json_text_at(one, "tool"));
    if (text_is(report, "design", "boots"))
        return boots > figure_at(one, "boots_before") || boots > figure_at(one, "boots_after")
                   ? phrase_of("take %.0f boots a side", boots)
                   : phrase_of("it lies near the limit; more boots narrow the interval");
    return phrase_of(text_is(report, "design", "rounds") ? "the rounds ran out; raise --budget"
                                                         : "take more --runs");
}

static void add_note(struct printer *out, json_t *notes, const char *title, const char *text)
{
    if (is_brief(out))
        gather_note(out, notes, title, text);
    else
        emit(out, out->syntax == SYNTAX_HTML ? "<p class='soft'>%s: %s.</p>\n" : "%s: %s.\n", title,
             text);
}

static struct phrase describe_method(const json_t *report)
{
    const char *metric = json_text_at(report, "metric");
    const char *figure = text_is(report, "metric", "exits") ? "exits for each operation"
                         : text_is(report, "metric", "cpu") ? "host CPU time for each operation"
                         : text_is(report, "metric", "p50") || !*metric ? "median"
                                                                        : metric;
    double limit = figure_at(report, "criteria/fail_above_pct");

    if (text_is(report, "design", "boots"))
        return phrase_of(
            "From each file's %s. \"noise\" is the deviation between the boots of a side; "
            "\"needs\" is the boots a side that find a change of %g%% nine times in ten.",
            figure, isnan(limit) ? figure_at(report, "criteria/min_effect_pct") : limit);
    return phrase_of("From each fresh VM's %s; the change is the median over %s.", figure,
                     text_is(report, "design", "rounds") ? "the rounds" : "all pairs of VMs");
}

/* The advice that most rows share is given once, and only if it holds for all that are in doubt. */
static void print_legend(struct printer *out, const json_t *report, const json_t *comparisons)
{
    bool html = out->syntax == SYNTAX_HTML;
    double min_effect = figure_at(report, "criteria/min_effect_pct");
    json_t *notes = scratch_keep(&out->scratch, json_object());
    bool more_runs = !text_is(report, "design", "boots") && !text_is(report, "design", "rounds");

    each_item(comparisons, i, one)
        more_runs &= !json_at(one, "doubt") || text_is(one, "doubt", "noise") ||
                     text_is(one, "doubt", "proof") || text_is(one, "doubt", "exits");
    emit(out,
         html ? "<p class='soft'>%s The dot is the change and the bar its interval. " : "\n%s\n",
         describe_method(report).text);
    if (!isnan(min_effect))
        emit(out, "\"same\" is within %g%%%s.", min_effect,
             more_runs ? "; \"inconclusive\" calls for more runs" : "");
    emit(out, html ? "</p>\n" : "\n");
    each_item(comparisons, i, one) {
        struct phrase title = row_title(report, one);
        double runs = json_number_at(one, "runs_needed");

        if (runs > 0 && is_brief(out))
            add_note(out, notes, title.text, phrase_of("needs %.0f runs a side", runs).text);
        if (json_at(one, "doubt") && !(more_runs && text_is(one, "doubt", "noise")))
            add_note(out, notes, title.text, explain_doubt(report, one).text);
        if (json_at(one, "note"))
            add_note(out, notes, title.text, json_text_at(one, "note"));
    }
    print_notes(out, "- ", notes);
}

void print_comparisons(struct printer *out, const json_t *report)
{
    const json_t *comparisons = json_at(report, "comparisons");
    const json_t *against = json_at(report, "against");

    if (!json_array_size(comparisons))
        return;
    if (!json_array_size(against) || !is_brief(out)) {
        emit_gap(out);
        print_rows(out, report, comparisons);
    }
    if (json_array_size(against))
        print_grid(out, report, against);
    print_legend(out, report, comparisons);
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
    const json_t *unmatched = json_at(report, "unmatched");
    json_t *notes = scratch_keep(&out->scratch, json_object());

    if (is_brief(out) && json_array_size(unmatched)) {
        each_item(unmatched, i, one)
            gather_note(
                out, notes, json_text_at(one, "title"),
                phrase_of("in %s; %s", json_text_at(one, "file"), json_text_at(one, "reason"))
                    .text);
        emit(out, "\nUnmatched or not measured:\n");
        print_notes(out, "- ", notes);
    } else {
        print_lines(out, "Unmatched or not measured", unmatched, unmatched_line);
    }
    print_lines(out, "Settings and hosts differ", json_at(report, "differences"), difference_line);
}

static bool print_report(struct printer *out, const json_t *report)
{
    if (on_terminal(out))
        print_tally(out, report);
    if (json_at(report, "files_before"))
        emit(out, "Before: %s\nAfter: %s\n", phrase_value(json_at(report, "files_before")).text,
             phrase_value(json_at(report, "files_after")).text);
    else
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
