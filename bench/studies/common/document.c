#include "bench/studies/common/document.h"

#include <string.h>

#include "bench/result/write.h"
#include "bench/studies/common/tables.h"
#include "vmm/text.h"

static void find_results(struct study *study, const json_t *results)
{
    size_t next = 0;

    for (struct study_row *row = study->rows; row < study_end(study); row++) {
        if (!row->measurement)
            continue;
        row->entry = json_array_get(results, next++);
        study->complete &= json_put(row->entry, "label", json_text(row->label.text));
        if (!result_ok(row->entry))
            continue;
        row->result = row->entry;
        row->tables |= ROW_MEASURED;
        if (!strcmp(result_proof(row->result), "NO"))
            row->doubt = "the counts show that another path was timed (see the notes)";
    }
}

/* Pairs that lack a side are not measured, so they do not count as members of the family. */
static int judge_rows(struct study *study, struct error *error)
{
    struct result_pair *pair = study->pairs;
    struct standard standard = DEFAULT_STANDARD;

    standard.metric = study->spec->metric;
    for (struct study_row *row = study->rows; row < study_end(study); row++) {
        row->against_baseline = pair;
        *pair++ =
            (struct result_pair){{row->baseline ? row->baseline->result : NULL}, {row->result}};
        row->against_rival = pair;
        *pair++ = (struct result_pair){{row->rival ? row->rival->result : NULL}, {row->result}};
    }
    return compare_pairs(study->pairs, 2 * study->row_count, &standard, study->host, error);
}

static void open_with_model(struct study *study)
{
    json_t *paragraphs = json_at(study->report, "conclusion");
    json_t *first = json_sprintf("This rests on a model: %s (--kernel runs Linux itself). %s",
                                 study->spec->model, text_in(paragraphs, 0));

    study->complete &= json_array_set_new(paragraphs, 0, first) == 0;
}

static void add_common_differences(struct study *study)
{
    const struct host_kind *host = &study->plan->host->kind;

    if (host->emulated)
        add_difference(study, "This host is emulated: the counts hold, the times do not.");
    if (host->interprets_kernel_mode)
        add_difference(study, "This host interprets the guest's kernel-mode code, so its times are "
                              "not those of hardware virtualisation.");
    if (study->quick)
        add_difference(study, "--quick takes fewer and shorter runs than the full study.");
}

/* A label alone will not do if rows share it, or if the user chose the probes. */
static json_t *name_of(struct study *study, const struct study_row *row)
{
    size_t namesakes = 0;

    for (const struct study_row *each = study->rows; each < study_end(study); each++)
        namesakes += !strcmp(each->label.text, row->label.text);
    return json_text(namesakes > 1 || study->selection ? result_title(row->entry).text
                                                       : row->label.text);
}

/* `notes` maps each text to the labels of its rows. Warnings lose their counts, so as to match. */
static bool gather_notes(struct study *study, json_t *notes, const struct study_row *row)
{
    json_t *label = name_of(study, row);
    struct result result;
    struct error error;
    bool complete = result_conclude(row->measurement, &result, &error) == 0;

    for (size_t i = 0; i < result.warnings.count; i++) {
        const struct warning *warning = &result.warnings.list[i];

        complete &= group_add(
            notes, phrase_of("%.*s", (int)warning->summary_length, warning->text).text, label);
    }
    if (result.status != RESULT_OK)
        complete &= group_add(notes,
                              phrase_of("%s: %s", json_text_at(row->entry, "status"),
                                        json_text_at(row->entry, "reason"))
                                  .text,
                              label);
    result_free(&result);
    json_decref(label);
    return complete;
}

/* The results' reasons and warnings, each once, for a reader who sees only the study. */
static void add_notes(struct study *study)
{
    json_t *notes = json_object();

    for (struct study_row *row = study->rows; row < study_end(study); row++)
        study->complete &= !row->measurement || gather_notes(study, notes, row);
    each_member(notes, text, labels) {
        char about[4096] = "";
        bool all = json_array_size(labels) == study->plan->count;

        for (size_t i = 0; i < json_array_size(labels); i++)
            text_append(about, sizeof(about), "%s%s", i ? ", " : "", text_in(labels, i));
        study->complete &= json_push(json_at(study->report, "notes"),
                                     json_sprintf("%s: %s", all ? "every row" : about, text));
    }
    json_decref(notes);
}

int study_report(struct study *study, json_t *document, struct error *error)
{
    const struct study_spec *spec = study->spec;

    study->host = json_at(document, "host");
    study->report = json_pack("{ss ss s[] s[] s[] s[]}", "name", spec->name, "title", spec->title,
                              "tables", "conclusion", "differences", "notes");
    if (!json_put(document, "study", study->report))
        return error_no_memory(error);
    study->complete = true;
    find_results(study, json_at(document, "results"));
    TRY(judge_rows(study, error));
    if (host_cancelled(study->plan->host))
        add_conclusion(study, "The study was interrupted; this rests on the finished runs.");
    spec->conclude(study);
    if (spec->model)
        open_with_model(study);
    add_common_differences(study);
    add_notes(study);
    return study->complete ? 0 : error_no_memory(error);
}
