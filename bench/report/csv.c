#include "bench/report/csv.h"

#include <string.h>

#define KEYS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define FIXED_VERDICT_COLUMNS 4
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
    json_t *columns = scratch_keep(&out->scratch, json_object());

    for (const char *const *key = leading; *key; key++)
        scratch_put(&out->scratch, columns, *key, json_null());
    each_item(rows, i, row)
        out->scratch.failed |= json_object_update(columns, row) < 0;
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

static void copy(struct printer *out, json_t *row, const char *prefix, const char *key,
                 json_t *value)
{
    if (value)
        scratch_put(&out->scratch, row, phrase_of("%s%s", prefix, key).text, json_incref(value));
}

static void copy_keys(struct printer *out, json_t *row, const char *prefix, const json_t *from,
                      const char *const *keys)
{
    for (; *keys; keys++)
        copy(out, row, prefix, *keys, json_at(from, *keys));
}

static json_t *flatten(struct printer *out, const json_t *result, const json_t *host)
{
    const json_t *warnings = json_at(result, "warnings");
    json_t *row = json_object();

    copy_keys(out, row, "", result, KEYS("probe", "label", "status", "reason", "unit"));
    copy_keys(out, row, "host.", host,
              KEYS("arch", "cpu", "kernel", "backend", "nested", "emulated"));
    each_member(json_at(result, "config"), key, value)
        copy(out, row, "config.", key, value);
    each_item(warnings, i, warning)
        scratch_put(&out->scratch, row, "warnings",
                    json_sprintf("%s%s%s", json_text_at(row, "warnings"), i ? " | " : "",
                                 text_in(warnings, i)));
    if (!result_ok(result))
        return row;
    copy_keys(out, row, "", result, KEYS(FIGURES, "operations"));
    scratch_put(&out->scratch, row, "runs", json_count(result_run_count(result)));
    scratch_put(&out->scratch, row, "proof", json_string(result_proof(result)));
    each_member(json_at(result, "series"), name, series)
        copy_keys(out, row, phrase_of("series.%s.", name).text, series,
                  KEYS(FIGURES, "operations"));
    each_member(json_at(result, "metrics"), key, value)
        copy(out, row, "metrics.", key, value);
    each_member(json_at(result, "counters"), key, value)
        copy(out, row, "counters.", key, value);
    return row;
}

bool write_csv(FILE *stream, const json_t *document, const struct style *style)
{
    struct printer out = {stream, SYNTAX_CSV, *style};
    json_t *rows = scratch_keep(&out.scratch, json_array());

    each_item(json_at(document, "results"), i, result)
        scratch_push(&out.scratch, rows, flatten(&out, result, json_at(document, "host")));
    print_csv(
        &out, rows,
        KEYS("probe", "label", "status", "unit", FIGURES, "runs", "proof", "reason", "warnings"));
    return printer_close(&out);
}

/* Columns that came after the first release follow all of its, so that those keep their places. */
bool write_verdicts_csv(FILE *stream, const json_t *report, const struct style *style)
{
    static const char *const released[] = {
        "probe",   "change_pct", "p_value",    "verdict",     "title",       "file",
        "label",   "baseline",   "before",     "after",       "runs_before", "runs_after",
        "low_pct", "high_pct",   "p_adjusted", "runs_needed", "gate",        "reason"};
    const char *leading[COUNT_OF(released) + 1] = {0};
    struct printer out = {stream, SYNTAX_CSV, *style};
    json_t *rows = scratch_keep(&out.scratch, json_array());
    size_t count = 0;

    out.scratch.failed |= json_array_extend(rows, json_at(report, "comparisons")) ||
                          json_array_extend(rows, json_at(report, "unmatched"));
    for (size_t k = 0; k < COUNT_OF(released); k++) {
        bool used = k < FIXED_VERDICT_COLUMNS;

        each_item(rows, i, row)
            used |= json_at(row, released[k]) != NULL;
        if (used)
            leading[count++] = released[k];
    }
    print_csv(&out, rows, leading);
    return printer_close(&out);
}
