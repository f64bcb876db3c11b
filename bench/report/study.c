#include <string.h>

#include "bench/report/parts.h"
#include "bench/report/table.h"

#define MAX_WIDTH 60
#define BAR_LENGTH 12
#define MAX_BARS 200
#define MAX_NUMBER_LENGTH 31
#define MAX_EXAMINED_COLUMNS 32 /* bounds the work on a hostile file; later ones count as text */

/* Sets the column's kind, and returns as many decimals as its largest number calls for. */
static int examine_column(const json_t *rows, size_t index, struct column *column)
{
    double largest = 0;
    bool whole = true;

    each_item(rows, i, row) {
        double value = json_number_value(json_array_get(row, index));

        if (json_is_number(json_array_get(row, index)))
            column->kind = COLUMN_NUMBER;
        largest = fmax(largest, fabs(value));
        whole &= value == floor(value);
    }
    return whole || largest >= 1000 ? 0 : largest >= 100 ? 1 : 2;
}

static struct phrase spell_cell(const json_t *cell, int decimals)
{
    struct phrase number = phrase_of("%.*f", decimals, json_number_value(cell));

    if (!json_is_number(cell))
        return phrase_of("-");
    return strlen(number.text) > MAX_NUMBER_LENGTH ? phrase_of("%g", json_number_value(cell))
                                                   : number;
}

/* A terminal draws a chart of bars as one more column, from the first column that it names. */
static struct phrase text_bar(const json_t *rows, const json_t *row, size_t column)
{
    static const char *const eighths[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"};
    double value = json_number_value(json_array_get(row, column)), largest = value;
    struct phrase bar = {""};

    each_item(value > 0 ? rows : NULL, i, other)
        largest = fmax(largest, json_number_value(json_array_get(other, column)));
    for (long left = value > 0 ? lround(fmax(1, value / largest * BAR_LENGTH * 8)) : 0; left > 0;
         left -= 8)
        bar = phrase_of("%s%s", bar.text, eighths[left < 8 ? left : 8]);
    return bar;
}

static bool is_empty(const json_t *rows, size_t index)
{
    each_item(rows, i, row)
        if (!json_is_null(json_array_get(row, index)))
            return false;
    return json_array_size(rows) > 0;
}

/* Returns the column that a terminal draws as bars, or SIZE_MAX. */
static size_t declare_columns(struct table *table, const json_t *source)
{
    size_t drawn = SIZE_MAX;

    each_item(json_at(source, "columns"), i, name) {
        struct column *column = &table->columns[i];

        column->title = json_string_value(name) ?: "";
        column->unit = text_in(json_at(source, "units"), i);
        column->hidden = chart_names(source, "low", column->title) ||
                         chart_names(source, "high", column->title) ||
                         (is_brief(table->out) && i && is_empty(json_at(source, "rows"), i));
        if (!strcmp(column->title, json_text_at(source, "chart/values/0")))
            drawn = i;
        column->title = json_string_value(temporary(json_text(column_name(source, i).text)));
    }
    return on_terminal(table->out) && text_is(source, "chart/kind", "bars") &&
                   !json_at(source, "chart/values/1") &&
                   json_array_size(json_at(source, "rows")) <= MAX_BARS
               ? drawn
               : SIZE_MAX;
}

static void print_table(struct printer *out, const json_t *source)
{
    const json_t *rows = json_at(source, "rows");
    struct table table = {out,
                          .count = json_array_size(json_at(source, "columns")),
                          .indent = "  ",
                          .gap = "  ",
                          .max_width = MAX_WIDTH,
                          .aligned_markdown = true};
    int decimals[MAX_EXAMINED_COLUMNS] = {0};

    each_item(rows, i, row)
        table.count = max_u64(table.count, json_array_size(row));
    table.columns = temporary_array(table.count + 1, sizeof(*table.columns));

    for (size_t i = 0; i < min_u64(table.count, MAX_EXAMINED_COLUMNS); i++)
        decimals[i] = examine_column(rows, i, &table.columns[i]);

    size_t drawn = declare_columns(&table, source);
    if (drawn != SIZE_MAX)
        table.columns[table.count++].optional = 1;
    emit_heading(out, false, json_text_at(source, "title"));
    print_chart(out, source);
    while (table_pass(&table)) {
        each_item(rows, r, row) {
            each_item(row, i, cell) {
                struct phrase number = spell_cell(cell, i < MAX_EXAMINED_COLUMNS ? decimals[i] : 2);

                if (json_is_number(cell) && table.columns[i].unit &&
                    !strcmp(table.columns[i].unit, "ns"))
                    table_number(&table, figure_of(cell));
                else
                    table_cell(&table, json_string_value(cell) ?: number.text);
            }
            if (drawn != SIZE_MAX && json_array_size(row) + 1 == table.count)
                table_styled(&table, "note", text_bar(rows, row, drawn).text);
            table_end_row(&table);
        }
    }
}

bool has_study(const json_t *document)
{
    return json_is_object(json_at(document, "study"));
}

static const char *caveats_heading(const json_t *study)
{
    const char *name = json_text_at(study, "name");
    bool has_original = strcmp(name, "overhead") != 0 && strcmp(name, "halt-poll") != 0;

    return has_original ? "How this differs from the original" : "Limits";
}

/* Prints the tables with a chart, or those without. Returns how many there are. */
static size_t print_tables(struct printer *out, const json_t *study, bool charted)
{
    size_t count = 0;

    each_item(json_at(study, "tables"), i, table) {
        if (json_is_object(json_at(table, "chart")) != charted)
            continue;
        print_table(out, table);
        count++;
    }
    return count;
}

/* The conclusion comes first, then the tables that show it. A terminal needs -v for the rest. */
void print_study(struct printer *out, const json_t *document)
{
    const json_t *study = json_at(document, "study");

    if (out->syntax != SYNTAX_HTML)
        emit_heading(out, true, json_text_at(study, "title"));
    emit_list(out, NULL, "answer", json_at(study, "conclusion"));

    size_t shown = print_tables(out, study, true);

    if (!is_brief(out) || !shown)
        shown += print_tables(out, study, false);
    if (!is_brief(out))
        return emit_list(out, caveats_heading(study), "", json_at(study, "differences"));

    size_t left = json_array_size(json_at(study, "tables")) - shown;

    if (!json_at(study, "tables/0"))
        return;
    emit(out, "\n-v adds ");
    if (left)
        emit(out, "%zu more table%s, ", left, left > 1 ? "s" : "");
    emit(out, json_at(study, "differences/0") ? "each result, and \"%s\".\n" : "each result.\n",
         caveats_heading(study));
}
