#include "bench/report/study.h"

#include <stdlib.h>
#include <string.h>

#include "bench/report/table.h"

#define MAX_WIDTH 60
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

static void print_table(struct printer *out, const json_t *source)
{
    const json_t *names = json_at(source, "columns"), *rows = json_at(source, "rows");
    struct table table = {out,         .count = json_array_size(names), .indent = "  ",
                          .gap = "  ", .max_width = MAX_WIDTH,          .aligned_markdown = true};
    int decimals[MAX_EXAMINED_COLUMNS];

    each_item(rows, i, row)
        table.count = max_u64(table.count, json_array_size(row));
    table.columns = calloc(table.count + 1, sizeof(*table.columns));
    out->out_of_memory |= !table.columns;
    if (!table.columns)
        return;
    each_item(names, i, name)
        table.columns[i].title = text_in(names, i);
    for (size_t i = 0; i < min_u64(table.count, MAX_EXAMINED_COLUMNS); i++)
        decimals[i] = examine_column(rows, i, &table.columns[i]);
    emit_heading(out, false, json_text_at(source, "title"));
    while (table_pass(&table)) {
        each_item(rows, r, row) {
            each_item(row, i, cell) {
                struct phrase number = spell_cell(cell, i < MAX_EXAMINED_COLUMNS ? decimals[i] : 2);

                table_styled(&table, "", json_string_value(cell) ?: number.text);
            }
            table_end_row(&table);
        }
    }
    free(table.columns);
}

bool has_study(const json_t *document)
{
    return json_is_object(json_at(document, "study"));
}

/* A page is read from the top, so it starts with the conclusion. A terminal ends with it. */
void print_study(struct printer *out, const json_t *document, bool with_notes)
{
    const json_t *study = json_at(document, "study");

    if (!has_study(document))
        return;
    emit_heading(out, true, json_text_at(study, "title"));
    if (out->syntax == SYNTAX_HTML)
        emit_list(out, "Conclusion", "", json_at(study, "conclusion"));
    each_item(json_at(study, "tables"), i, table)
        print_table(out, table);
    if (out->syntax != SYNTAX_HTML)
        emit_list(out, "Conclusion", "", json_at(study, "conclusion"));
    emit_list(out, "How this differs from the original", "", json_at(study, "differences"));
    if (with_notes)
        emit_list(out, "Skips, failures and warnings", "warnings", json_at(study, "notes"));
}
