/* RFC 4180 CSV: a row for each result, with a column for each field that any of them has. */
#include <string.h>

#include "bench/report/formats.h"
#include "bench/result/fields.h"

/* A spreadsheet would run text that starts like a formula, so an apostrophe goes before it. */
static void print_csv_text(FILE *out, const char *text)
{
    const char *start = text + strspn(text, " ");
    bool quoted = strpbrk(text, ",;\"\t\r\n");

    fputs(quoted ? "\"" : "", out);
    if (*start && strchr("=+-@\t\r\n", *start))
        fputc('\'', out);
    for (; *text; text++) {
        if (*text == '"')
            fputc('"', out);
        fputc(control_length(text) == 1 && !strchr("\t\r\n", *text) ? '?' : *text, out);
    }
    fputs(quoted ? "\"" : "", out);
}

bool print_csv(FILE *out, const json_t *rows, const char *const *leading)
{
    json_t *columns = json_object(), *row, *unused;
    bool complete = columns;
    const char *key, *separator = "";
    size_t index;

    for (; *leading; leading++)
        complete = complete && json_put(columns, *leading, json_null());
    json_array_foreach(rows, index, row)
        complete = complete && json_object_update(columns, row) == 0;
    json_object_foreach(columns, key, unused) {
        fputs(separator, out);
        print_csv_text(out, key);
        separator = ",";
    }
    json_array_foreach(rows, index, row) {
        separator = "\n";
        json_object_foreach(columns, key, unused) {
            const json_t *cell = json_object_get(row, key);

            fputs(separator, out);
            separator = ",";
            if (json_is_number(cell))
                fputs(phrase_value(cell).text, out);
            else
                print_csv_text(out, json_is_string(cell) ? json_string_value(cell)
                                                         : phrase_value(cell).text);
        }
    }
    fputc('\n', out);
    json_decref(columns);
    return complete;
}

static bool copy_fields(json_t *row, const char *prefix, const json_t *from,
                        const char *const *keys)
{
    for (; *keys; keys++) {
        json_t *value = json_object_get(from, *keys);

        if (value && json_object_set(row, phrase_of("%s%s", prefix, *keys).text, value))
            return false;
    }
    return true;
}

static bool copy_group(json_t *row, const json_t *result, const char *group)
{
    const char *key;
    json_t *value;

    json_object_foreach(json_object_get(result, group), key, value)
        if (json_object_set(row, phrase_of("%s.%s", group, key).text, value))
            return false;
    return true;
}

#define FIGURE_COLUMNS "samples", "min", "p50", "p90", "p99", "max", "mean", "stddev"

static bool add_measured(json_t *row, const json_t *result)
{
    static const char *const figures[] = {FIGURE_COLUMNS, "operations", NULL};
    bool complete = copy_fields(row, "", result, figures) &&
                    json_put(row, "runs", json_count(result_run_count(result))) &&
                    json_put(row, "proof", json_string(result_proof(result)));
    const char *name;
    json_t *series;

    json_object_foreach(json_object_get(result, "series"), name, series)
        complete =
            complete && copy_fields(row, phrase_of("series.%s.", name).text, series, figures);
    return complete && copy_group(row, result, "metrics") && copy_group(row, result, "counters");
}

static json_t *flatten(const json_t *result, const json_t *host)
{
    static const char *const words[] = {"probe", "label", "status", "reason", "unit", NULL};
    static const char *const facts[] = {"arch",   "cpu",      "kernel", "backend",
                                        "nested", "emulated", NULL};
    const json_t *warnings = json_object_get(result, "warnings");
    json_t *row = json_pack("{ss}", "warnings", "");
    bool complete = copy_fields(row, "", result, words) && copy_fields(row, "host.", host, facts) &&
                    copy_group(row, result, "config");

    for (size_t i = 0; complete && i < json_array_size(warnings); i++)
        complete = json_put(row, "warnings",
                            json_sprintf("%s%s%s", json_text_at(row, "warnings"), i ? " | " : "",
                                         text_in(warnings, i)));
    return json_finish(row, complete && (!result_ok(result) || add_measured(row, result)));
}

bool write_csv(FILE *out, const json_t *document, const struct style *style)
{
    static const char *const leading[] = {"probe", "label", "status", "unit",     FIGURE_COLUMNS,
                                          "runs",  "proof", "reason", "warnings", NULL};
    json_t *rows = json_array(), *result;
    bool complete = true;
    size_t index;

    (void)style;
    json_array_foreach(json_object_get(document, "results"), index, result)
        complete = complete && json_push(rows, flatten(result, json_object_get(document, "host")));
    complete = complete && print_csv(out, rows, leading);
    json_decref(rows);
    return complete;
}
