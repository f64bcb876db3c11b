#include "bench/report/table.h"

#include <stdlib.h>
#include <string.h>

#define MAX_TERMINAL_WIDTH 44 /* a longer cell pushes its row along, and is folded */
#define FOLDED_WIDTH 24

static bool is_shown(const struct table *table, size_t index)
{
    const struct column *column = &table->columns[index];

    if (column->hidden || (column->kind == COLUMN_PLOT && table->out->syntax != SYNTAX_HTML))
        return false;
    return !index || (index >= table->first_shown && index < table->end_shown);
}

static const char *gap_before(const struct table *table, size_t index)
{
    return index ? table->columns[index].gap ?: table->gap ?: " " : table->indent ?: "";
}

static size_t width_of(const struct table *table, size_t index)
{
    const struct column *column = &table->columns[index];

    if (on_terminal(table->out))
        return min_u64(max_u64(column->width, column->widest), MAX_TERMINAL_WIDTH);
    return column->width ?: min_u64(column->widest, table->max_width ?: SIZE_MAX);
}

static size_t width_with_gap(const struct table *table, size_t index)
{
    return strlen(gap_before(table, index)) + width_of(table, index);
}

static void pad(struct table *table)
{
    bool aligned = table->out->syntax != SYNTAX_MARKDOWN || table->aligned_markdown;

    for (; aligned && table->padding; table->padding--)
        emit(table->out, " ");
    table->padding = 0;
}

static void start_html_cell(struct table *table, enum column_kind kind, const char *look)
{
    const char *tag = table->in_header ? "th" : "td";
    bool number = kind == COLUMN_NUMBER;

    emit(table->out, table->next ? "</%s><%s" : "<tr><%s", tag, tag);
    if (number || look)
        emit(table->out, " class='%s%s%s'", number ? "n" : "", number && look && *look ? " " : "",
             look ?: "");
    emit(table->out, ">");
}

/* Blanks after a cell are written only when another follows, so that no line ends in them. */
static void start_text_cell(struct table *table, enum column_kind kind, size_t padding)
{
    pad(table);
    if (table->out->syntax == SYNTAX_MARKDOWN)
        emit(table->out, table->next ? " | " : "| ");
    else
        emit(table->out, "%s", gap_before(table, table->next));
    table->padding = padding;
    if (kind == COLUMN_NUMBER)
        pad(table);
}

void table_styled(struct table *table, const char *look, const char *text)
{
    struct printer *out = table->out;
    struct column *column = &table->columns[table->next];
    size_t length = text_width(text);
    size_t width = width_of(table, table->next);

    column->widest = max_u64(column->widest, length);
    out->muted = table->was_muted || table->passes == 1 || !is_shown(table, table->next);
    if (out->syntax == SYNTAX_HTML)
        start_html_cell(table, column->kind, look);
    else if (!out->muted)
        start_text_cell(table, column->kind, width - min_u64(length, width));
    emit_styled(out, look, text);
    table->next++;
}

void table_cell(struct table *table, const char *text)
{
    table_styled(table, NULL, text);
}

static bool has_unit_in_cells(const struct table *table, const struct column *column)
{
    return for_reader(table->out) && column->unit && !strcmp(column->unit, "ns");
}

void table_number(struct table *table, double value)
{
    const struct column *column = &table->columns[table->next];
    spelling *spell = has_unit_in_cells(table, column) ? phrase_duration : column->spell;

    table_cell(table, (spell ?: phrase_figure)(value).text);
}

void table_fields(struct table *table, const json_t *object)
{
    while (table->next < table->count && table->columns[table->next].path) {
        const struct column *column = &table->columns[table->next];

        if (column->spell)
            table_number(table, figure_at(object, column->path));
        else
            table_cell(table, json_text_at(object, column->path));
    }
}

void table_end_row(struct table *table)
{
    struct printer *out = table->out;

    out->muted = table->was_muted || table->passes == 1;
    if (out->syntax == SYNTAX_MARKDOWN)
        emit(out, table->next ? " |\n" : "|\n");
    else if (out->syntax != SYNTAX_HTML)
        emit(out, "\n");
    else if (table->next)
        emit(out, table->in_header ? "</th></tr>\n" : "</td></tr>\n");
    out->muted |= table->passes > 2; /* notes go under the first block only */
    table->next = table->padding = 0;
}

void table_heading(struct table *table, const char *text)
{
    if (!*text)
        return;
    emit_styled(table->out, "heading", text);
    emit(table->out, "\n");
}

void table_note(struct table *table, size_t column, const char *text)
{
    for (size_t i = 0; i < column; i++)
        table->padding += width_with_gap(table, i);
    pad(table);
    emit(table->out, "%s%s\n", gap_before(table, column), text);
}

static void print_header(struct table *table)
{
    size_t count = 0;

    table->in_header = true;
    for (; count < table->count && table->columns[count].title; count++) {
        const struct column *column = &table->columns[count];
        bool plain = !column->unit || !*column->unit || has_unit_in_cells(table, column);

        table_styled(table, on_terminal(table->out) ? "heading" : NULL,
                     plain ? column->title : phrase_of("%s %s", column->title, column->unit).text);
    }
    if (count)
        table_end_row(table);
    table->in_header = false;
    if (table->out->syntax != SYNTAX_MARKDOWN)
        return;
    for (size_t i = 0; i < count; i++)
        if (is_shown(table, i))
            emit(table->out, table->columns[i].kind != COLUMN_NUMBER ? "|---"
                             : table->aligned_markdown               ? "|---:"
                                                                     : "|--:");
    emit(table->out, "|\n");
}

/* What a column takes of a line. A terminal can fold the last one, if it is text. */
static size_t space_for(const struct table *table, size_t index)
{
    const struct column *column = &table->columns[index];
    bool folds =
        on_terminal(table->out) && index + 1 == table->count && column->kind == COLUMN_TEXT;

    if (column->hidden || column->kind == COLUMN_PLOT)
        return 0;
    return min_u64(width_with_gap(table, index), folds ? FOLDED_WIDTH : SIZE_MAX);
}

static void drop_optional_columns(struct table *table, int rank)
{
    size_t used = 0;

    for (size_t i = 0; i < table->count; i++)
        used += space_for(table, i);
    for (size_t i = table->count; i-- > 0 && used > TEXT_COLUMNS;) {
        used -= table->columns[i].optional == rank ? space_for(table, i) : 0;
        table->columns[i].hidden |= table->columns[i].optional == rank;
    }
}

/* Chooses as many of the remaining columns as fit beside the first. */
static void choose_columns(struct table *table)
{
    size_t limit = table->out->syntax == SYNTAX_MAIL ? MAIL_COLUMNS
                   : on_terminal(table->out)         ? TEXT_COLUMNS
                                                     : SIZE_MAX;
    size_t used = table->count ? space_for(table, 0) : 0;

    for (int rank = 2; rank && on_terminal(table->out); rank--)
        drop_optional_columns(table, rank);
    table->first_shown = table->end_shown = max_u64(table->end_shown, 1);
    for (; table->end_shown < table->count; table->end_shown++) {
        used += space_for(table, table->end_shown);
        if (used > limit && table->end_shown > table->first_shown)
            break;
    }
}

bool table_pass(struct table *table)
{
    struct printer *out = table->out;

    if (!table->passes++)
        table->was_muted = out->muted;
    out->muted = table->was_muted || table->passes == 1;
    if (table->passes > 2 && table->end_shown >= table->count) {
        if (out->syntax == SYNTAX_HTML)
            emit(out, "</table></div>\n");
        return false;
    }
    if (table->passes > 1)
        choose_columns(table);
    if (table->passes > 2)
        emit(out, "\n");
    if (out->syntax == SYNTAX_HTML)
        emit(out, "<div class='scroll'><table>");
    print_header(table);
    return true;
}

void table_print(struct table *table, const json_t *rows)
{
    while (table_pass(table)) {
        each_item(rows, i, row) {
            table_fields(table, row);
            table_end_row(table);
        }
    }
}
