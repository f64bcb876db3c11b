#include <string.h>

#include "bench/report/parts.h"
#include "bench/report/plot.h"
#include "vmm/text.h"

#define TEXT_BAR "####################"
#define SLOWEST_SHOWN 3
#define BAR_WIDTH 1040.0
#define BAR_HEIGHT 26.0
#define SUM_TOLERANCE 0.01
#define ROUNDING_NS 0.05

#define TIME_AT(object, path) phrase_duration(figure_at(object, path)).text

/* A line of a note. An inner one belongs to the note before it. */
static void print_line(struct printer *out, bool inner, struct phrase line)
{
    if (out->syntax == SYNTAX_HTML)
        emit(out, "<p class='%s'>%s</p>\n", inner ? "soft inner" : "", line.text);
    else
        emit(out, inner ? "      %s\n" : "    %s\n", line.text);
}

static void print_reasons(struct printer *out, const json_t *reasons)
{
    struct column columns[] = {
        {"exit reason", COLUMN_TEXT, 20},
        {"count", COLUMN_NUMBER, 9, "count", phrase_whole},
        {"per op", COLUMN_NUMBER, 8, "per_op", phrase_hundredths},
        {"p50", COLUMN_NUMBER, 9, .unit = "ns"},
        {"p99", COLUMN_NUMBER, 9, "p99", phrase_whole, "ns"},
        {"mean", COLUMN_NUMBER, 9, "mean", phrase_whole, "ns"},
        {"(exit to entry)", COLUMN_TEXT, .gap = "  "},
    };
    struct table table = {out, columns, COUNT_OF(columns), .indent = "    "};

    while (json_array_size(reasons) && table_pass(&table)) {
        each_item(reasons, i, row) {
            table_cell(&table, phrase_of("  %s", json_text_at(row, "reason")).text);
            table_fields(&table, row);
            if (json_is_object(json_at(row, "latency"))) {
                table_number(&table, figure_at(row, "latency/p50"));
                table_fields(&table, json_at(row, "latency"));
            }
            table_end_row(&table);
        }
    }
}

/* The remainder, which is last, always has the last colour: grey. */
static size_t part_colour(const json_t *parts, size_t index)
{
    return index + 1 == json_array_size(parts) ? SERIES_COLOURS - 1 : index % (SERIES_COLOURS - 1);
}

/* False if the parts do not make up the whole. */
static bool draw_bar(struct printer *out, const json_t *parts, double whole)
{
    double sum = 0, left = 0;

    each_item(parts, i, part)
        sum += figure_at(part, "ns");
    if (!(sum > 0 && fabs(sum - whole) <= SUM_TOLERANCE * whole + ROUNDING_NS)) {
        emit(out, "<p class='soft'>The bar is not drawn: the parts do not make up the whole.</p>");
        return false;
    }
    emit(out, "<figure>");
    svg_begin(out, BAR_WIDTH, BAR_HEIGHT, "breakdown");
    each_item(parts, i, part) {
        double width = figure_at(part, "ns") / sum * BAR_WIDTH;

        emit(out,
             "<rect class='fill c%zu' x='%.1f' width='%.1f' height='%.0f'><title>%s</title></rect>",
             part_colour(parts, i), left, width, BAR_HEIGHT, json_text_at(part, "name"));
        left += width;
    }
    emit(out, "</svg></figure>\n");
    return true;
}

static void print_breakdown(struct printer *out, const json_t *breakdown)
{
    const json_t *parts = json_at(breakdown, "parts");
    double whole = figure_at(breakdown, "ns");
    struct phrase unseen = {""};
    bool html = out->syntax == SYNTAX_HTML;
    struct column columns[] = {
        {NULL, COLUMN_TEXT, 18},
        {NULL, COLUMN_NUMBER, 12},
        {NULL, COLUMN_NUMBER, 4},
        {NULL, COLUMN_TEXT, strlen(TEXT_BAR), .hidden = html},
        {NULL, COLUMN_TEXT, .path = "meaning"},
    };
    struct table table = {out, columns, COUNT_OF(columns), .indent = "      "};

    print_line(out, false,
               phrase_of("breakdown of %s, the mean of the middle half; each boundary within %s",
                         TIME_AT(breakdown, "ns"), TIME_AT(breakdown, "error_ns")));
    columns[2].hidden = html && !draw_bar(out, parts, whole);
    while (table_pass(&table)) {
        each_item(parts, i, part) {
            double ns = figure_at(part, "ns"), share = whole > 0 ? fmin(1, ns / whole) : 0;

            /* Such a part occurs only in samples outside the middle half. */
            if (share == 0 && i + 1 < json_array_size(parts))
                continue;
            key_cell(&table, part_colour(parts, i), json_text_at(part, "name"));
            table_cell(&table, phrase_duration(ns).text);
            table_cell(&table, phrase_of("%.0f%%", 100 * share).text);
            table_cell(
                &table,
                phrase_of("%.*s", (int)lround(share * (double)strlen(TEXT_BAR)), TEXT_BAR).text);
            table_fields(&table, part);
            table_end_row(&table);
        }
    }
    each_item(json_at(breakdown, "unseen"), i, name)
        unseen = phrase_of("%s%s %s", unseen.text, i ? "," : "", json_string_value(name));
    if (*unseen.text)
        print_line(out, true, phrase_of("not visible on this host:%s", unseen.text));
}

static void print_slow_sample(struct printer *out, const json_t *sample)
{
    char causes[sizeof(struct phrase)] = "";
    struct phrase longest = {""};

    if (figure_at(sample, "preemptions") > 0)
        text_append(causes, sizeof(causes), "; preempted for %s", TIME_AT(sample, "preempted_ns"));
    if (figure_at(sample, "migrations") > 0)
        text_append(causes, sizeof(causes), "; moved to another host CPU");
    if (figure_at(sample, "sleeps") > 0)
        text_append(causes, sizeof(causes), "; a thread slept");
    if (figure_at(sample, "extra_exits") > 0) {
        text_append(causes, sizeof(causes), "; exits: %.0f extra, among",
                    figure_at(sample, "extra_exits"));
        each_member(json_at(sample, "exits"), name, count)
            text_append(causes, sizeof(causes), " %s x%.0f", name, json_number_value(count));
    }
    if (!text_is(sample, "longest_part", "remainder"))
        longest = phrase_of(", %s of it in %s", TIME_AT(sample, "longest_part_ns"),
                            json_text_at(sample, "longest_part"));
    print_line(out, true,
               phrase_of("%s%s: %s", TIME_AT(sample, "ns"), longest.text,
                         *causes ? causes + strlen("; ") : "no cause seen"));
}

static void print_tails(struct printer *out, const json_t *tails)
{
    struct phrase counts =
        phrase_of("%.0f of %.0f preempted, %.0f migrated", figure_at(tails, "preempted_samples"),
                  figure_at(tails, "samples"), figure_at(tails, "migrated_samples"));

    if (!json_is_number(json_at(tails, "preempted_samples")))
        counts = phrase_of("preemption and migration are not visible");
    print_line(out, false,
               phrase_of("slowest samples (%s%s)", counts.text,
                         text_is(tails, "exits_seen", "hardware")
                             ? ""
                             : "; exits that stay in the kernel are not visible"));
    each_item(json_at(tails, "slowest"), i, sample)
        if (out->style.verbose || i < SLOWEST_SHOWN)
            print_slow_sample(out, sample);
}

void print_timeline(struct printer *out, const json_t *result)
{
    const json_t *timeline = json_at(result, "timeline");

    if (!json_is_object(timeline))
        return;
    print_reasons(out, json_at(result, "exit_reasons"));
    if (json_is_object(json_at(result, "breakdown")))
        print_breakdown(out, json_at(result, "breakdown"));
    print_tails(out, json_at(result, "tails"));

    struct phrase cost =
        isnan(figure_at(timeline, "overhead/added_ns"))
            ? phrase_of("its cost was not measured")
            : phrase_of("adds %s to a p50 of %s untraced", TIME_AT(timeline, "overhead/added_ns"),
                        TIME_AT(timeline, "overhead/untraced_p50"));

    print_line(out, false,
               phrase_of("tracing: %s; %s events, %s lost", cost.text,
                         phrase_whole(figure_at(timeline, "events")).text,
                         phrase_whole(figure_at(timeline, "lost_events")).text));
}
