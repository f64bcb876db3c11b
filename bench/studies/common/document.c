#include "bench/studies/common/document.h"

#include <string.h>

#include "bench/compare/comparisons.h"
#include "bench/document/fields.h"
#include "bench/document/notes.h"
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
        json_put(row->entry, "label", json_text(row->label.text));
        if (!result_ok(row->entry))
            continue;
        row->result = row->entry;
        row->tables |= ROW_MEASURED;
        if (!strcmp(result_proof(row->result), "NO"))
            row->doubt = "its proof is NO, so another path was timed";
    }
}

/* Pairs that lack a side are not measured, so they do not count as members of the family. */
static void judge_rows(struct study *study, const struct compare_options *options)
{
    struct result_pair *pair = study->pairs;

    for (struct study_row *row = study->rows; row < study_end(study); row++) {
        row->against_baseline = pair;
        *pair++ =
            (struct result_pair){{row->baseline ? row->baseline->result : NULL}, {row->result}};
        row->against_rival = pair;
        *pair++ = (struct result_pair){{row->rival ? row->rival->result : NULL}, {row->result}};
    }
    compare_pairs(study->pairs, 2 * study->row_count, options, study->host);
}

/* The saved comparisons must not claim what the conclusion would not. */
static void withdraw_doubted(struct study *study)
{
    for (struct study_row *row = study->rows; row < study_end(study); row++) {
        if (row->baseline && (row->doubt || row->baseline->doubt))
            pair_not_tested(row->against_baseline, row->doubt ?: row->baseline->doubt);
        if (row->rival && (row->doubt || row->rival->doubt))
            pair_not_tested(row->against_rival, row->doubt ?: row->rival->doubt);
    }
}

static void open_with_model(struct study *study)
{
    json_t *paragraphs = json_at(study->report, "conclusion");
    json_t *first = json_sprintf("This rests on a model: %s (--kernel runs Linux itself). %s",
                                 study->spec->model, text_in(paragraphs, 0));

    json_array_set_new(paragraphs, 0, first);
}

static void add_common_differences(struct study *study)
{
    const struct host_kind *host = &study->plan->host->kind;

    if (host->emulated)
        add_difference(study, "This host is emulated: the counts hold, the times do not.");
    if (host->interprets_kernel_mode && !study_boots_linux(study))
        add_difference(study, "This host interprets the guest's kernel-mode code, so its times are "
                              "not those of hardware virtualisation.");
    if (study->quick)
        add_difference(study, "--quick takes fewer and shorter runs than the full study.");
}

void study_report(struct study *study, json_t *document)
{
    const struct study_spec *spec = study->spec;
    struct compare_options options = study->judging;

    options.metric = options.metric ?: spec->metric;
    study->host = json_at(document, "host");
    study->report = json_pack("{ss ss s[] s[] s[]}", "name", spec->name, "title", spec->title,
                              "tables", "conclusion", "differences");
    json_put(document, "study", study->report);
    find_results(study, json_at(document, "results"));
    judge_rows(study, &options);
    if (host_cancelled(study->plan->host))
        add_conclusion(study, "The study was interrupted; this rests on the finished runs.");
    spec->conclude(study);
    if (spec->model)
        open_with_model(study);
    add_common_differences(study);
    withdraw_doubted(study);
    add_comparisons(document, study->pairs, 2 * study->row_count, &options);
    json_object_set(study->report, "notes", notes_as_lines(document_notes(document), false));
}
