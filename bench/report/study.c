#include "bench/report/study.h"

#include <math.h>
#include <string.h>

#include "bench/report/output.h"
#include "bench/result/fields.h"

#define LINE_WIDTH 100
#define MAX_PADDING 60

struct page {
    FILE *out;
    bool markdown, colour;
};

static void print_escaped(const struct page *page, const char *text)
{
    (page->markdown ? print_markdown_text : print_text)(page->out, text);
}

/* Markdown is left for its reader to wrap. */
static void print_wrapped(const struct page *page, const char *text, const char *indent)
{
    size_t room = LINE_WIDTH - strlen(indent);

    while (!page->markdown && strnlen(text, room + 1) > room) {
        const char *space = memrchr(text, ' ', room + 1);

        if (!space)
            break;
        print_text(page->out, phrase_of("%.*s", (int)(space - text), text).text);
        fprintf(page->out, "\n%s", indent);
        text = space + 1;
    }
    print_escaped(page, text);
}

static void print_heading(const struct page *page, const char *marks, const char *text)
{
    fprintf(page->out, "\n%s", page->markdown ? marks : page->colour ? BOLD : "");
    print_wrapped(page, text, "");
    fprintf(page->out, "%s\n", page->markdown ? "\n" : page->colour ? PLAIN : "");
}

/* A column has as many decimals as its largest number calls for. */
static int column_decimals(const json_t *rows, size_t column)
{
    double largest = 0;
    bool whole = true;

    for (size_t i = 0; i < json_array_size(rows); i++) {
        double value = json_number_value(json_array_get(json_array_get(rows, i), column));

        largest = fmax(largest, fabs(value));
        whole &= value == floor(value);
    }
    return whole || largest >= 1000 ? 0 : largest >= 100 ? 1 : 2;
}

const char *study_cell_text(const json_t *value, int decimals, struct study_cell *cell)
{
    if (!json_is_number(value))
        return json_is_string(value) ? json_string_value(value) : "-";
    if (snprintf(cell->number, sizeof(cell->number), "%.*f", decimals, json_number_value(value)) >=
        (int)sizeof(cell->number))
        snprintf(cell->number, sizeof(cell->number), "%g", json_number_value(value));
    return cell->number;
}

struct study_column study_column(const json_t *names, const json_t *rows, size_t index)
{
    struct study_column column = {.decimals = column_decimals(rows, index)};
    struct study_cell cell;

    for (size_t i = 0; i <= json_array_size(rows); i++) {
        const json_t *value = json_array_get(i ? json_array_get(rows, i - 1) : names, index);
        size_t width = text_width(study_cell_text(value, column.decimals, &cell));

        column.width = max_u64(column.width, min_u64(width, MAX_PADDING));
        column.numeric |= json_is_number(value);
    }
    return column;
}

static void print_row(const struct page *page, const json_t *row,
                      const struct study_column *columns)
{
    for (size_t i = 0; i < json_array_size(row); i++) {
        struct study_column column = i < STUDY_MAX_COLUMNS ? columns[i] : STUDY_PLAIN_COLUMN;
        struct study_cell cell;
        const char *text = study_cell_text(json_array_get(row, i), column.decimals, &cell);
        int padding = (int)(column.width - min_u64(text_width(text), column.width));
        bool last = i + 1 == json_array_size(row);

        fprintf(page->out, "%s%*s", page->markdown ? "| " : "  ", column.numeric ? padding : 0, "");
        print_escaped(page, text);
        fprintf(page->out, "%*s", (column.numeric || last ? 0 : padding) + page->markdown, "");
    }
    fputs(page->markdown ? "|\n" : "\n", page->out);
}

static void print_table(const struct page *page, const json_t *table)
{
    const json_t *names = json_object_get(table, "columns"), *rows = json_object_get(table, "rows");
    struct study_column columns[STUDY_MAX_COLUMNS];

    for (size_t i = 0; i < STUDY_MAX_COLUMNS; i++)
        columns[i] = study_column(names, rows, i);
    print_heading(page, "### ", json_text_at(table, "title"));
    print_row(page, names, columns);
    if (page->markdown) {
        for (size_t i = 0; i < json_array_size(names); i++)
            fputs(i < STUDY_MAX_COLUMNS && columns[i].numeric ? "|---:" : "|---", page->out);
        fputs("|\n", page->out);
    }
    for (size_t i = 0; i < json_array_size(rows); i++)
        print_row(page, json_array_get(rows, i), columns);
}

static void print_list(const struct page *page, const char *title, const json_t *items)
{
    if (json_array_size(items))
        print_heading(page, "### ", title);
    for (size_t i = 0; i < json_array_size(items); i++) {
        const char *text = json_string_value(json_array_get(items, i));

        if (!text)
            continue;
        fputs("- ", page->out);
        print_wrapped(page, text, "  ");
        fputc('\n', page->out);
    }
}

void print_study(FILE *out, const json_t *document, const struct style *style, bool markdown)
{
    const struct page page = {out, markdown, style->colour};
    const json_t *study = json_object_get(document, "study");
    const json_t *tables = json_object_get(study, "tables");

    if (!json_is_object(study))
        return;
    print_heading(&page, "## ", json_text_at(study, "title"));
    for (size_t i = 0; i < json_array_size(tables); i++)
        print_table(&page, json_array_get(tables, i));
    print_list(&page, "Conclusion", json_object_get(study, "conclusion"));
    print_list(&page, "How this differs from the original", json_object_get(study, "differences"));
    if (!markdown && !style->verbose) /* otherwise the results are shown, with their own */
        print_list(&page, "Skips, failures and warnings", json_object_get(study, "notes"));
}
