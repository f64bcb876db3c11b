#include "bench/report/timeline.h"

#include <string.h>

#include "bench/report/plot.h"
#include "vmm/text.h"

#define TEXT_BAR "####################"
#define SLOWEST_SHOWN 3
#define BAR_WIDTH 1040.0
#define BAR_HEIGHT 26.0
#define SUM_TOLERANCE 0.01
#define ROUNDING_NS 0.05

static void print_reasons(struct printer *out, const json_t *reasons)
{
    struct column columns[] = {
        {"exit reason", COLUMN_TEXT, 20},
        {"count", COLUMN_NUMBER, 9, "count", phrase_whole},
        {"per op", COLUMN_NUMBER, 8, "per_op", phrase_hundredths},
        {"p50 ns", COLUMN_NUMBER, 9},
        {"p99 ns", COLUMN_NUMBER, 9, "p99", phrase_whole},
        {"mean ns", COLUMN_NUMBER, 9, "mean", phrase_whole},
        {"(exit to entry)", COLUMN_TEXT, .gap = "  "},
    };
    struct table table = {out, columns, COUNT_OF(columns), .indent = "    "};

    while (json_array_size(reasons) && table_pass(&table)) {
        each_item(reasons, i, row) {
            table_cell(&table, phrase_of("  %s", json_text_at(row, "reason")).text);
            table_fields(&table, row);
            if (json_is_object(json_at(row, "latency"))) {
                table_cell(&table, phrase_whole(figure_at(row, "latency/p50")).text);
                table_fields(&table, json_at(row, "latency"));
            }
            table_end_row(&table);
        }
    }
}

static void print_unseen(struct printer *out, const json_t *breakdown)
{
    each_item(json_at(breakdown, "unseen"), i, name)
        emit(out, "%s %s", i ? "," : "", json_string_value(name));
}

static void print_breakdown(struct printer *out, const json_t *breakdown)
{
    const json_t *parts = json_at(breakdown, "parts");
    double whole = json_number_at(breakdown, "ns");
    struct column columns[] = {
        {NULL, COLUMN_TEXT, 18, "name"},
        {NULL, COLUMN_NUMBER, 12},
        {NULL, COLUMN_NUMBER, 4},
        {NULL, COLUMN_TEXT, strlen(TEXT_BAR)},
        {NULL, COLUMN_TEXT, .path = "meaning"},
    };
    struct table table = {out, columns, COUNT_OF(columns), .indent = "      "};

    emit(out, "    breakdown of         %9.0f ns, the mean of the middle half; ", whole);
    emit(out, "each boundary within %.0f ns\n", ceil(json_number_at(breakdown, "error_ns")));
    while (table_pass(&table)) {
        each_item(parts, i, part) {
            double ns = json_number_at(part, "ns"), share = whole > 0 ? fmin(1, ns / whole) : 0;

            /* Such a part occurs only in samples outside the middle half. */
            if (share == 0 && i + 1 < json_array_size(parts))
                continue;
            table_fields(&table, part);
            table_cell(&table, phrase_of("%.0f ns", ns).text);
            table_cell(&table, phrase_of("%.0f%%", 100 * share).text);
            table_cell(
                &table,
                phrase_of("%.*s", (int)lround(share * (double)strlen(TEXT_BAR)), TEXT_BAR).text);
            table_fields(&table, part);
            table_end_row(&table);
        }
    }
    if (json_at(breakdown, "unseen/0")) {
        emit(out, "      not visible on this host:");
        print_unseen(out, breakdown);
        emit(out, "\n");
    }
}

static void print_slow_sample(struct printer *out, const json_t *sample)
{
    char causes[sizeof(struct phrase)] = "";

    if (json_number_at(sample, "preemptions") > 0)
        text_append(causes, sizeof(causes), "; preempted for %.0f ns",
                    json_number_at(sample, "preempted_ns"));
    if (json_number_at(sample, "migrations") > 0)
        text_append(causes, sizeof(causes), "; moved to another host CPU");
    if (json_number_at(sample, "sleeps") > 0)
        text_append(causes, sizeof(causes), "; a thread slept");
    if (json_number_at(sample, "extra_exits") > 0) {
        text_append(causes, sizeof(causes), "; exits: %.0f extra, among",
                    json_number_at(sample, "extra_exits"));
        each_member(json_at(sample, "exits"), name, count)
            text_append(causes, sizeof(causes), " %s x%.0f", name, json_number_value(count));
    }
    emit(out, "      %9.0f ns", json_number_at(sample, "ns"));
    if (!text_is(sample, "longest_part", "remainder"))
        emit(out, on_terminal(out) ? ", %.0f ns of it in %s" : ", %.0f of them in %s",
             json_number_at(sample, "longest_part_ns"), json_text_at(sample, "longest_part"));
    emit(out, ": %s\n", *causes ? causes + strlen("; ") : "no cause seen");
}

static void print_tails(struct printer *out, const json_t *tails)
{
    bool sees_exits = text_is(tails, "exits_seen", "hardware");

    if (json_is_number(json_at(tails, "preempted_samples")))
        emit(out, "    slowest samples (%.0f of %.0f preempted, %.0f migrated",
             json_number_at(tails, "preempted_samples"), json_number_at(tails, "samples"),
             json_number_at(tails, "migrated_samples"));
    else
        emit(out, "    slowest samples (preemption and migration are not visible");
    emit(out, "%s)\n", sees_exits ? "" : "; exits that stay in the kernel are not visible");
    each_item(json_at(tails, "slowest"), i, sample)
        if (out->style.verbose || i < SLOWEST_SHOWN)
            print_slow_sample(out, sample);
}

/* The remainder, which is last, always has the last colour: grey. */
static size_t part_colour(const json_t *parts, size_t index)
{
    return index + 1 == json_array_size(parts) ? SERIES_COLOURS - 1 : index % (SERIES_COLOURS - 1);
}

static void draw_bar(struct printer *out, const json_t *parts, double sum)
{
    double left = 0;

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
}

static void draw_breakdown(struct printer *out, const json_t *breakdown)
{
    const json_t *parts = json_at(breakdown, "parts");
    double whole = figure_at(breakdown, "ns"), sum = 0;
    struct column columns[] = {
        {"part", COLUMN_TEXT},
        {"time", COLUMN_NUMBER, .path = "ns", phrase_time},
        {"share", COLUMN_NUMBER},
        {"meaning", COLUMN_TEXT, .path = "meaning"},
    };
    struct table table = {out, columns, COUNT_OF(columns)};

    each_item(parts, i, part)
        sum += figure_at(part, "ns");

    bool adds_up = sum > 0 && fabs(sum - whole) <= SUM_TOLERANCE * whole + ROUNDING_NS;
    emit(out,
         "<h4>Breakdown of %s</h4><p class='soft'>The mean of the middle half of the samples. "
         "Largest error of a boundary: %s.</p>\n",
         phrase_time(whole).text, phrase_time(figure_at(breakdown, "error_ns")).text);
    if (adds_up)
        draw_bar(out, parts, sum);
    else
        emit(out, "<p class='soft'>The bar is not drawn: the parts do not make up the whole.</p>");
    while (table_pass(&table)) {
        each_item(parts, i, part) {
            key_cell(&table, part_colour(parts, i), json_text_at(part, "name"));
            table_fields(&table, part);
            table_cell(
                &table,
                phrase_percent(adds_up ? round(figure_at(part, "ns") / sum * 100) : NAN).text);
            table_fields(&table, part);
            table_end_row(&table);
        }
    }
    if (json_at(breakdown, "unseen/0"))
        emit(out, "<p class='soft'>Not visible on this host:");
    print_unseen(out, breakdown);
}

static void draw_timeline(struct printer *out, const json_t *result)
{
    double untraced = figure_at(result, "timeline/overhead/untraced_p50");
    struct column reasons[] = {
        {"reason", COLUMN_TEXT, .path = "reason"},
        {"count", COLUMN_NUMBER, .path = "count", phrase_number},
        {"per op", COLUMN_NUMBER, .path = "per_op", phrase_number},
        {"p50", COLUMN_NUMBER, .path = "latency/p50", phrase_time},
        {"p99", COLUMN_NUMBER, .path = "latency/p99", phrase_time},
    };
    struct column slowest[] = {
        {"time", COLUMN_NUMBER, .path = "ns", phrase_time},
        {"longest part", COLUMN_TEXT, .path = "longest_part"},
        {"its time", COLUMN_NUMBER, .path = "longest_part_ns", phrase_time},
        {"preemptions", COLUMN_NUMBER, .path = "preemptions", phrase_number},
        {"sleeps", COLUMN_NUMBER, .path = "sleeps", phrase_number},
        {"migrations", COLUMN_NUMBER, .path = "migrations", phrase_number},
        {"extra exits", COLUMN_NUMBER, .path = "extra_exits", phrase_number},
    };

    if (json_object_size(json_at(result, "breakdown")))
        draw_breakdown(out, json_at(result, "breakdown"));
    if (json_at(result, "exit_reasons/0")) {
        emit_heading(out, false, "Exits, from exit to entry");
        table_print(&(struct table){out, reasons, COUNT_OF(reasons)},
                    json_at(result, "exit_reasons"));
    }
    if (!isnan(untraced))
        emit(out, "<p class='soft'>These figures include tracing. Untraced, p50 was %s.</p>\n",
             phrase_time(untraced).text);
    if (json_at(result, "tails/slowest/0")) {
        emit(out, "<details><summary class='soft'>The slowest samples</summary>");
        table_print(&(struct table){out, slowest, COUNT_OF(slowest)},
                    json_at(result, "tails/slowest"));
        emit(out, "</details>\n");
    }
}

void print_timeline(struct printer *out, const json_t *result)
{
    const json_t *timeline = json_at(result, "timeline");

    if (out->syntax == SYNTAX_HTML)
        draw_timeline(out, result);
    if (out->syntax == SYNTAX_HTML || !json_is_object(timeline))
        return;
    print_reasons(out, json_at(result, "exit_reasons"));
    if (json_is_object(json_at(result, "breakdown")))
        print_breakdown(out, json_at(result, "breakdown"));
    print_tails(out, json_at(result, "tails"));
    emit(out, "    tracing: p50 %+.0f ns against %.0f ns untraced; %.0f events, %.0f lost\n",
         json_number_at(timeline, "overhead/added_ns"),
         json_number_at(timeline, "overhead/untraced_p50"), json_number_at(timeline, "events"),
         json_number_at(timeline, "lost_events"));
}
