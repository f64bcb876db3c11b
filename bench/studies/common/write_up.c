#include "bench/studies/common/write_up.h"

#include <stdarg.h>
#include <string.h>

#include "bench/result/fields.h"

const json_t *result_labelled(const struct write_up *write_up, const char *label)
{
    for (size_t i = 0; i < json_array_size(write_up->results); i++) {
        const json_t *result = json_array_get(write_up->results, i);

        if (!strcmp(json_text_at(result, "label"), label) && result_ok(result))
            return result;
    }
    return NULL;
}

double result_figure(const json_t *result, const char *path)
{
    const json_t *figure = json_at(result, path);

    return json_is_number(figure) ? json_number_value(figure) : NAN;
}

double result_rate(const json_t *result, const char *path)
{
    return result_figure(result, path) / result_figure(result, "operations");
}

/* Returns the value, which `array` now owns, or NULL. */
static json_t *append(struct write_up *write_up, json_t *array, json_t *value)
{
    if (json_push(array, value))
        return value;
    write_up->complete = false;
    return NULL;
}

void add_table(struct write_up *write_up, const char *title, const char *const *columns)
{
    json_t *table = append(write_up, json_object_get(write_up->study, "tables"),
                           json_pack("{ss s[] s[]}", "title", title, "columns", "rows"));

    for (; *columns; columns++)
        append(write_up, json_object_get(table, "columns"), json_text(*columns));
    write_up->rows = json_object_get(table, "rows");
}

void add_row(struct write_up *write_up, const char *heading)
{
    write_up->row = append(write_up, write_up->rows, json_array());
    add_text(write_up, heading);
}

void add_text(struct write_up *write_up, const char *text)
{
    append(write_up, write_up->row, text ? json_text(text) : json_null());
}

void add_number(struct write_up *write_up, double value)
{
    append(write_up, write_up->row, json_figure(value));
}

void add_figures(struct write_up *write_up, const json_t *result, const char *const *paths)
{
    for (; *paths; paths++)
        add_number(write_up, result_figure(result, *paths));
}

void add_conclusion(struct write_up *write_up, const char *format, ...)
{
    va_list values;

    va_start(values, format);
    append(write_up, json_object_get(write_up->study, "conclusion"), json_vsprintf(format, values));
    va_end(values);
}

void add_difference(struct write_up *write_up, const char *format, ...)
{
    va_list values;

    va_start(values, format);
    append(write_up, json_object_get(write_up->study, "differences"),
           json_vsprintf(format, values));
    va_end(values);
}
