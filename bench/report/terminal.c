#include "bench/report/terminal.h"

#include <ctype.h>
#include <string.h>

#include "bench/report/heat_map.h"
#include "bench/report/results.h"
#include "bench/report/study.h"
#include "bench/report/table.h"

#define SPARK_BINS 16
#define BUCKET_ERROR 1.01 /* p99 may lie a little below the value of its bucket */
#define MAX_NAMED 3

/* The histogram from the minimum to p99, on a logarithmic scale, as a line of blocks. */
static struct phrase sparkline(const json_t *series)
{
    static const char *const blocks[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    double low = fmax(figure_at(series, "min"), 1), high = figure_at(series, "p99");
    double bins[SPARK_BINS] = {0}, tallest = 0;
    const json_t *counts = json_at(series, "histogram/counts");
    struct phrase line = {""};

    each_item(json_at(series, "histogram/values"), i, value) {
        double share = log(json_number_value(value) / low) / log(high / low);
        size_t bin = (size_t)fmin(fmax(share * SPARK_BINS, 0), SPARK_BINS - 1);

        if (json_number_value(value) <= high * BUCKET_ERROR)
            bins[bin] += json_number_value(json_array_get(counts, i));
        tallest = fmax(tallest, bins[bin]);
    }
    for (size_t i = 0; tallest > 0 && isfinite(tallest) && i < SPARK_BINS; i++)
        line = phrase_of("%s%s", line.text, blocks[(size_t)ceil(bins[i] / tallest * 8)]);
    return line;
}

static void add_figures(struct table *table, const json_t *series)
{
    const json_t *source = table->out->style.ticks ? json_at(series, "ticks") : series;

    table_cell(table, phrase_value(json_at(series, "samples")).text);
    table_fields(table, source);
    table_styled(table, "note", sparkline(series).text);
    table_fields(table, source);
}

static void add_rows(struct table *table, const json_t *result, bool with_series)
{
    const char *status = json_text_at(result, "status"), *proof = result_proof(result);

    table_cell(table, result_title(result).text);
    if (!result_ok(result)) {
        table_styled(table, NULL, "");
        emit_styled(table->out, strcmp(status, "failed") ? "warned" : "failed", status);
        emit(table->out, ": %s", json_text_at(result, "reason"));
        table_end_row(table);
        return;
    }
    table_fields(table, result);
    add_figures(table, result);
    table_cell(table, phrase_hundredths(figure_at(result, "metrics/exits_per_op")).text);
    table_styled(table, strcmp(proof, "ok") ? "warned" : "good", proof);
    if (json_at(result, "warnings/0"))
        emit_styled(table->out, "warned", " !");
    table_end_row(table);
    each_member(with_series ? json_at(result, "series") : NULL, name, series) {
        table_cell(table, phrase_of("  %s", name).text);
        table_cell(table, "");
        add_figures(table, series);
        table_end_row(table);
    }
    print_result_notes(table->out, result);
}

/* Each subject, and the families of probes that belong to it. */
static const char *const subjects[][2] = {
    {"Exits", " exit insn "},    {"HLT", " hlt "},          {"IPIs", " ipi "},
    {"TLB", " tlb tlbi flush "}, {"Controls", " control "}, {"Other"},
};

static size_t subject_of(const json_t *result)
{
    const char *probe = json_text_at(result, "probe");
    struct phrase family = phrase_of(" %.*s ", (int)strcspn(probe, "."), probe);
    size_t subject = 0;

    while (subjects[subject][1] && !strstr(subjects[subject][1], family.text))
        subject++;
    return subject;
}

void print_terminal_results(struct printer *out, const json_t *document)
{
    const json_t *results = json_at(document, "results");
    bool verbose = out->style.verbose, ticks = out->style.ticks, mixed = false;
    spelling *spell = ticks ? phrase_figure : phrase_duration;
    struct column columns[] = {
        {"", COLUMN_TEXT},
        {"mode", COLUMN_TEXT, .path = "config/mode"},
        {"samples", COLUMN_NUMBER, .hidden = !verbose, .optional = 2},
        {ticks ? "median ticks" : "median", COLUMN_NUMBER, .path = "p50", spell},
        {"min", COLUMN_NUMBER, .path = "min", spell, .optional = 1},
        {"distribution", COLUMN_TEXT, .gap = " ", .optional = 1},
        {"p99", COLUMN_NUMBER, .path = "p99", spell, .gap = " "},
        {"max", COLUMN_NUMBER, .path = "max", spell, .hidden = !verbose, .optional = 2},
        {"exits/op", COLUMN_NUMBER},
        {"proof", COLUMN_TEXT},
    };
    struct table table = {out, columns, COUNT_OF(columns), .gap = "  "};

    each_item(results, i, result)
        mixed |= subject_of(result) != subject_of(json_array_get(results, 0));
    emit_gap(out);
    table.indent = mixed ? "  " : "";
    while (table_pass(&table)) {
        for (size_t subject = 0; subject < COUNT_OF(subjects); subject++) {
            size_t rows = 0;

            each_item(results, i, result) {
                if (subject_of(result) != subject)
                    continue;
                if (mixed && !rows++) {
                    emit_styled(out, "heading", subjects[subject][0]);
                    emit(out, "\n");
                }
                add_rows(&table, result, verbose || json_array_size(results) == 1);
            }
        }
    }
}

/* The length of a warning without the counts in its closing bracket. */
static size_t summary_length(const char *text)
{
    const char *bracket = strrchr(text, '(');

    return bracket && bracket > text && text[strlen(text) - 1] == ')' ? (size_t)(bracket - text) - 1
                                                                      : strlen(text);
}

/* Sentences that differ only in their numbers, or in a closing bracket, are the same note. */
void gather_note(struct printer *out, json_t *notes, const char *subject, const char *text)
{
    size_t length = summary_length(text);
    struct phrase key = {""};

    for (size_t i = 0, used = 0; i < length && used + 1 < sizeof(key.text); i++)
        if (isalpha((unsigned char)text[i]))
            key.text[used++] = text[i];
    scratch_group(
        &out->scratch, notes, key.text,
        scratch_keep(&out->scratch, json_pack("[oo]", json_text(subject), json_text(text))));
}

void print_notes(struct printer *out, const char *mark, const json_t *notes)
{
    each_member(notes, key, cases) {
        size_t count = json_array_size(cases), named = count > MAX_NAMED ? 1 : count;
        bool alike = true;

        each_item(cases, i, one)
            alike &= !strcmp(text_in(one, 1), json_text_at(cases, "0/1"));
        emit_styled(out, "warned", mark);
        for (size_t i = 0; i < named; i++)
            emit(out, "%s%s", i ? ", " : "", text_in(json_array_get(cases, i), 0));
        if (count > named)
            emit(out, " and %zu more", count - named);
        emit(out, "%s: %s\n", alike ? "" : " (figures of the first)", json_text_at(cases, "0/1"));
    }
}

/* Heat maps and studies have no row in which to say why a result is missing. */
void print_warnings(struct printer *out, const json_t *document)
{
    json_t *notes = scratch_keep(&out->scratch, json_object());

    each_item(json_at(document, "results"), r, result) {
        struct phrase title = result_title(result);

        if (!result_ok(result) && (result_in_matrix(result) || has_study(document)))
            gather_note(out, notes, title.text, result_outcome(result).text);
        each_item(json_at(result, "warnings"), i, warning) {
            const char *text = json_string_value(warning);
            struct phrase summary = phrase_of("%.*s", (int)summary_length(text), text);

            /* The counts are per operation, which need not be the unit of a study's tables. */
            gather_note(out, notes, title.text, has_study(document) ? summary.text : text);
        }
    }
    if (json_object_size(notes))
        emit_gap(out);
    print_notes(out, "! ", notes);
}
