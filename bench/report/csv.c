#include <string.h>

#include "bench/document/watch.h"
#include "bench/report/parts.h"

#define KEYS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define FIGURES "samples", "min", "p50", "p90", "p99", "max", "mean", "stddev"

/* A spreadsheet would run text that starts like a formula, so an apostrophe goes before it. */
static void print_field(struct printer *out, bool first, const char *text, bool number)
{
    const char *start = text + strspn(text, " ");
    bool formula = !number && *start && strchr("=+-@\t\r\n", *start);

    emit(out, strpbrk(text, ",;\"\t\r\n") ? "%s\"%s%s\"" : "%s%s%s", first ? "" : ",",
         formula ? "'" : "", text);
}

/* A list of flat objects. The NULL-terminated `leading` columns come first, then any others. */
static void print_csv(struct printer *out, const json_t *rows, const char *const *leading)
{
    json_t *columns = temporary(json_object());

    for (const char *const *key = leading; *key; key++)
        json_put(columns, *key, json_null());
    each_item(rows, i, row)
        json_object_update(columns, row);
    json_object_del(columns, "changed"); /* a list of objects fits no cell */
    each_member(columns, key, unused)
        print_field(out, !strcmp(key, *leading), key, false);
    emit(out, "\n");
    each_item(rows, i, row) {
        each_member(columns, key, unused) {
            const json_t *cell = json_object_get(row, key);

            print_field(out, !strcmp(key, *leading),
                        json_string_value(cell) ?: phrase_value(cell).text, json_is_number(cell));
        }
        emit(out, "\n");
    }
}

static void copy(json_t *row, const char *prefix, const char *key, json_t *value)
{
    if (value)
        json_put(row, phrase_of("%s%s", prefix, key).text, json_incref(value));
}

static void copy_keys(json_t *row, const char *prefix, const json_t *from, const char *const *keys)
{
    for (; *keys; keys++)
        copy(row, prefix, *keys, json_at(from, *keys));
}

static json_t *flatten(const json_t *result, const json_t *host)
{
    const json_t *warnings = json_at(result, "warnings");
    json_t *row = json_object();

    copy_keys(row, "", result, KEYS("probe", "label", "status", "reason", "unit"));
    copy_keys(row, "host.", host, KEYS("arch", "cpu", "kernel", "backend", "nested", "emulated"));
    each_member(json_at(result, "config"), key, value)
        copy(row, "config.", key, value);
    each_item(warnings, i, warning)
        json_put(row, "warnings",
                 json_sprintf("%s%s%s", json_text_at(row, "warnings"), i ? " | " : "",
                              text_in(warnings, i)));
    if (!result_ok(result))
        return row;
    copy_keys(row, "", result, KEYS(FIGURES, "operations"));
    json_put(row, "runs", json_count(result_run_count(result)));
    json_put(row, "proof", json_string(result_proof(result)));
    each_member(json_at(result, "series"), name, series)
        copy_keys(row, phrase_of("series.%s.", name).text, series, KEYS(FIGURES, "operations"));
    each_member(json_at(result, "metrics"), key, value)
        copy(row, "metrics.", key, value);
    each_member(json_at(result, "counters"), key, value)
        copy(row, "counters.", key, value);
    return row;
}

void write_csv(FILE *stream, const json_t *document, const struct style *style)
{
    struct printer out = {stream, SYNTAX_CSV, *style};
    json_t *rows = temporary(json_array());

    if (json_at(document, "files")) {
        json_array_extend(rows, json_at(document, "comparisons"));
        json_array_extend(rows, json_at(document, "unmatched"));
        return print_csv(&out, rows, KEYS("probe", "change_pct", "p_value", "verdict"));
    }
    const json_t *results = results_of(document);

    each_item(results, i, result)
        json_push(rows, flatten(result, json_at(document, "host")));
    print_csv(
        &out, rows,
        KEYS("probe", "label", "status", "unit", FIGURES, "runs", "proof", "reason", "warnings"));
}
