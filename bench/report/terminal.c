#include "bench/report/terminal.h"

#include <ctype.h>
#include <string.h>

#include "bench/report/heat_map.h"
#include "bench/report/study.h"

#define SPARK_BINS 16
#define BUCKET_ERROR 1.01 /* p99 may lie a little below the value of its bucket */
#define MAX_NAMED 3

struct phrase sparkline(const json_t *series)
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

json_t *by_subject(struct printer *out, const json_t *rows)
{
    json_t *groups = scratch_keep(&out->scratch, json_object());
    bool mixed = false;

    each_item(on_terminal(out) ? rows : NULL, i, row)
        mixed |= subject_of(row) != subject_of(json_array_get(rows, 0));
    for (size_t subject = 0; subject < COUNT_OF(subjects); subject++)
        each_item(rows, i, row)
            if (subject == (mixed ? subject_of(row) : 0))
                scratch_group(&out->scratch, groups, mixed ? subjects[subject][0] : "", row);
    return groups;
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
