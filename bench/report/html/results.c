#include <string.h>

#include "bench/report/html/html.h"
#include "bench/report/parts.h"
#include "bench/report/plot.h"

#define MAX_CARDS 200

static bool has_card(const json_t *result)
{
    return result_ok(result) && !result_in_matrix(result);
}

/* Adds the cells after the result's name. */
static void add_overview(struct table *table, const json_t *result, const struct axis *axis)
{
    const char *status = json_text_at(result, "status");
    size_t warnings = json_array_size(json_at(result, "warnings"));
    struct printer *out = table->out;

    if (!result_ok(result)) {
        table_styled(table, status, status);
        emit(out, "</td><td colspan='%zu'>%s", table->count - 2, json_text_at(result, "reason"));
        return;
    }
    table_fields(table, result);
    strip_begin(table, axis, "minimum, median, 99th percentile and maximum");
    strip_span(out, axis, "whisker", figure_at(result, "min"), figure_at(result, "max"));
    strip_span(out, axis, "band c0", figure_at(result, "p50"), figure_at(result, "p99"));
    strip_mark(out, axis, "fill c0", figure_at(result, "p50"));
    emit(out, "</svg>");
    table_fields(table, result);
    table_styled(table, result_proof(result), result_proof(result));
    table_styled(table, "warned", warnings ? phrase_of("%zu", warnings).text : "");
}

void html_overview(struct printer *out, const json_t *results, size_t file)
{
    static const char *const percentiles[] = {"min", "p50", "p90", "p99", "max"};
    struct column columns[] = {
        {"probe", COLUMN_TEXT},
        {"mode", COLUMN_TEXT, .path = "config/mode"},
        {"p50", COLUMN_NUMBER, .path = "p50", phrase_duration},
        {"p99", COLUMN_NUMBER, .path = "p99", phrase_duration},
        {" ", COLUMN_PLOT},
        {"exits/op", COLUMN_NUMBER, .path = "metrics/exits_per_op", phrase_hundredths},
        {"proof", COLUMN_TEXT},
        {"warnings", COLUMN_NUMBER},
    };
    struct table table = {out, columns, COUNT_OF(columns)};
    struct range range = EMPTY_RANGE;
    bool has_rows = false;

    each_item(results, r, result) {
        has_rows |= !result_in_matrix(result);
        for (size_t i = 0; has_card(result) && i < COUNT_OF(percentiles); i++)
            range_add_positive(&range, figure_at(result, percentiles[i]));
    }
    if (!has_rows)
        return;

    struct axis axis = time_axis(range, STRIP_FROM, STRIP_TO);
    emit_heading(out, true, "Results");
    for (size_t cards = 0; table_pass(&table); cards = 0) {
        each_item(results, i, result) {
            bool linked = has_card(result) && cards++ < MAX_CARDS;

            if (result_in_matrix(result))
                continue;
            table_cell(&table, linked ? "" : result_title(result).text);
            if (linked)
                emit(out, "<a href='#f%zur%zu'>%s</a>", file, i, result_title(result).text);
            add_overview(&table, result, &axis);
            table_end_row(&table);
        }
        if (range.low <= range.high)
            strip_labels(&table, &axis);
    }
    emit(out, "<p class='soft'>The dot is the median, the bar ends at p99, and the line runs from "
              "minimum to maximum, on a log scale. A proof of NO is a true time, but not of the "
              "path that the name suggests.</p>\n");
}

static void add_series(struct table *table, size_t colour, const char *name, const json_t *series)
{
    key_cell(table, colour, name);
    table_fields(table, series);
    table_end_row(table);
}

static void print_figures(struct printer *out, const json_t *result)
{
    const char *figure = json_text_at(result, "figure");
    struct column columns[] = {
        {"series", COLUMN_TEXT},
        {"samples", COLUMN_NUMBER, .path = "samples", phrase_number},
        {"min", COLUMN_NUMBER, .path = "min", phrase_figure, "ns"},
        {"p50", COLUMN_NUMBER, .path = "p50", phrase_figure, "ns"},
        {"p90", COLUMN_NUMBER, .path = "p90", phrase_figure, "ns"},
        {"p99", COLUMN_NUMBER, .path = "p99", phrase_figure, "ns"},
        {"max", COLUMN_NUMBER, .path = "max", phrase_figure, "ns"},
    };
    struct table table = {out, columns, COUNT_OF(columns)};

    for (size_t colour = 0; table_pass(&table); colour = 0) {
        add_series(&table, colour++, *figure ? figure : "all", result);
        each_member(json_at(result, "series"), name, series)
            add_series(&table, colour++, name, series);
    }
}

static struct phrase expectation(const json_t *claim)
{
    double low = figure_at(claim, "min"), high = figure_at(claim, "max");

    if (isnan(low) || low == high)
        return isnan(low) && !isnan(high) ? phrase_of("at most %g", high) : phrase_number(low);
    return isnan(high) ? phrase_of("at least %g", low) : phrase_of("%g to %g", low, high);
}

static void print_evidence(struct printer *out, const json_t *claims)
{
    struct column columns[] = {
        {"evidence", COLUMN_TEXT, .path = "source"},
        {"per op", COLUMN_NUMBER, .path = "per_op", phrase_number},
        {"expected", COLUMN_NUMBER},
        {"verdict", COLUMN_TEXT},
    };
    struct table table = {out, columns, COUNT_OF(columns)};

    while (json_array_size(claims) && table_pass(&table)) {
        each_item(claims, i, claim) {
            const char *word = json_text_at(claim, "verdict");
            /* A file must not choose classes of the style sheet itself. */
            bool known = !strcmp(word, "confirmed") || !strcmp(word, "contradicted") ||
                         !strcmp(word, "unavailable");

            table_fields(&table, claim);
            table_cell(&table, expectation(claim).text);
            table_styled(&table, known ? word : "inconclusive", word);
            table_end_row(&table);
        }
    }
}

void html_members(struct printer *out, const json_t *object)
{
    emit(out, "<dl>");
    each_member(object, key, value)
        if (*phrase_value(value).text)
            emit(out, "<div><dt>%s</dt><dd>%s</dd></div>", key,
                 json_string_value(value) ?: phrase_value(value).text);
    emit(out, "</dl>\n");
    each_member(object, key, value) {
        if (!json_object_size(value))
            continue;
        emit(out, "<details><summary>%s</summary>", key);
        html_members(out, value);
        emit(out, "</details>");
    }
}

static void print_summary(struct printer *out, const json_t *result)
{
    struct range range = range_of_runs(result);
    size_t runs = result_run_count(result);

    emit(out, "<summary><b>%s</b> <span class='soft'>p50 %s", result_title(result).text,
         phrase_time(figure_at(result, "p50")).text);
    if (runs == 1)
        emit(out, "; one run, median %s", phrase_time(range.low).text);
    if (runs > 1)
        emit(out, "; %zu runs, medians from %s to %s", runs, phrase_time(range.low).text,
             phrase_time(range.high).text);
    emit(out, "</span></summary>\n");
}

static void print_card(struct printer *out, const json_t *result)
{
    static const char *const folded[] = {"config", "metrics", "counters"};

    emit_list(out, NULL, "warnings", json_at(result, "warnings"));
    if (*json_text_at(result, "path"))
        emit(out, "<p>Path: %s.</p>\n", json_text_at(result, "path"));
    print_program_output(out, result);
    html_distributions(out, result);
    emit(out, "<div class='figures'>");
    print_figures(out, result);
    print_evidence(out, json_at(result, "evidence"));
    emit(out, "</div>\n");
    print_timeline(out, result);
    emit(out, "<details><summary class='soft'>Settings, metrics and KVM's counters</summary>");
    for (size_t i = 0; i < COUNT_OF(folded); i++) {
        if (!json_object_size(json_at(result, folded[i])))
            continue;
        emit_heading(out, false, folded[i]);
        html_members(out, json_at(result, folded[i]));
    }
    emit(out, "</details>");
}

void html_cards(struct printer *out, const json_t *results, size_t file, bool unfolded)
{
    size_t cards = 0;

    each_item(results, i, result) {
        if (!has_card(result) || cards++ >= MAX_CARDS)
            continue;
        if (cards == 1)
            emit_heading(out, true, "Distributions and evidence");
        emit(out, "<details class='card'%s>", unfolded ? " open" : "");
        print_summary(out, result);
        /* A browser unfolds a card only for a link to something inside it. */
        emit(out, "<span id='f%zur%zu'></span>", file, i);
        print_card(out, result);
        emit(out, "</details>\n");
    }
    print_left_out(out, MAX_CARDS, cards, "results");
}
