#include "bench/compare/causes.h"
#include "bench/document/output.h"
#include "bench/report/parts.h"
#include "bench/report/table.h"
#include "vmm/text.h"

#define MAX_COLUMNS 12 /* beyond that, the rows of results say more */
#define MAX_LINES 4

bool has_command(const json_t *result)
{
    return json_at(result, "metrics/host_cores");
}

static struct phrase spell_rate(double value)
{
    return value >= 100  ? phrase_whole(value)
           : value >= 10 ? phrase_figure(value)
                         : phrase_hundredths(value);
}

/* A row that is unknown or zero in every result is left out. */
static void add_row(struct table *table, const json_t *results, const char *title, const char *path,
                    spelling *spell)
{
    bool happened = false;

    each_item(results, i, result)
        happened |= figure_at(result, path) > 0;
    if (!happened)
        return;
    table_cell(table, title);
    each_item(results, i, result)
        table_cell(table, spell(figure_at(result, path)).text);
    table_end_row(table);
}

static void print_causes(struct printer *out, const json_t *results)
{
    struct column columns[1 + MAX_COLUMNS] = {{"the median run"}};
    struct table table = {out, columns, 1 + json_array_size(results), .gap = "  "};

    each_item(results, i, result)
        columns[1 + i] = (struct column){
            *json_text_at(result, "label") ? json_text_at(result, "label") : " ", COLUMN_NUMBER};
    emit_gap(out);
    while (table_pass(&table)) {
        add_row(&table, results, json_at(results, "0/config/score") ? "score" : "cost",
                "metrics/score", phrase_number);
        add_row(&table, results, "wall time", "p50", phrase_duration);
        for (const struct cause *cause = causes; cause->metric; cause++)
            add_row(&table, results,
                    phrase_of(cause->is_part    ? "  %s"
                              : cause[1].metric ? "%s a second"
                                                : "%s",
                              cause->title)
                        .text,
                    phrase_of("metrics/%s", cause->metric).text, spell_rate);
    }
}

static void print_changes(struct printer *out, const json_t *comparisons)
{
    json_t *lines = temporary(json_array());

    each_item(comparisons, i, row) {
        const json_t *changed = json_at(row, "changed");
        char text[2048] = "";

        each_item(changed, c, one)
            text_append(text, sizeof(text), "%s%s %s -> %s", c ? ", " : "",
                        json_text_at(one, "cause"), spell_rate(figure_at(one, "before")).text,
                        spell_rate(figure_at(one, "after")).text);
        if (changed)
            json_push(lines, json_sprintf("What changed in %s: %s.", json_text_at(row, "title"),
                                          json_is_null(changed) ? "it takes 4 runs a side to tell"
                                          : *text               ? text
                                                  : "none of the counts, by 20% or more"));
    }
    if (json_array_size(lines))
        emit_gap(out);
    emit_list(out, NULL, "", lines);
}

static void print_varying_lines(struct printer *out, const json_t *results)
{
    const json_t *first = json_array_get(results, 0), *pairs = NULL;
    struct column columns[] = {{json_text_at(first, "label")}, {"another run"}};
    struct table table = {out, columns, COUNT_OF(columns), "  ", "    "};

    each_item(results, i, result) {
        if (json_array_size(pairs) || json_at(result, "metrics/score"))
            continue;
        pairs = lines_that_differ(json_text_at(first, "output"), json_text_at(result, "output"));
        columns[1].title = json_text_at(result, "label");
    }
    each_item(results, i, result) {
        if (json_array_size(pairs) || json_at(result, "metrics/score"))
            continue;
        pairs =
            lines_that_differ(json_text_at(result, "output"), json_text_at(result, "other_output"));
        columns[0].title = "one run";
        columns[1].title = "another";
    }
    if (!json_array_size(pairs))
        return;

    size_t count = json_array_size(pairs);
    const json_t *last = json_array_get(pairs, count - 1);

    emit_heading(out, false, "The command prints figures that vary");
    while (table_pass(&table)) {
        for (size_t i = count - min_u64(count, MAX_LINES); i < count; i++) {
            table_cell(&table, text_in(json_array_get(pairs, i), 0));
            table_cell(&table, text_in(json_array_get(pairs, i), 1));
            table_end_row(&table);
        }
    }
    emit_list(
        out, NULL, "",
        temporary(json_pack(
            "[o]",
            json_sprintf(
                "To judge by the last of them, add --score %s, or --cost if lower is better.",
                phrase_quoted(suggest_pattern(text_in(last, 0), text_in(last, 1)).text).text))));
}

void print_command_results(struct printer *out, const json_t *document)
{
    json_t *results = temporary(json_array());

    each_item(json_at(document, "results"), i, result)
        if (has_command(result))
            json_array_append(results, result);
    if (json_array_size(results) && json_array_size(results) <= MAX_COLUMNS)
        print_causes(out, results);
    if (!has_study(document))
        print_changes(out, json_at(document, "comparisons"));
    print_varying_lines(out, results);
}
