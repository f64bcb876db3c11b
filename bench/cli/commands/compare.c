/* exitlab compare: result files against the first of them, or several boots against several. */
#include <string.h>

#include "bench/cli/import.h"
#include "bench/cli/measuring.h"
#include "bench/report/verdicts.h"
#include "bench/result/comparisons.h"
#include "bench/result/load.h"

static const struct option_spec compare_options[] = {
    {"before", "FILE...", "the baseline: a file for each boot, up to the next option",
     .repeats = true},
    {"after", "FILE...", "the same for the change; six files in all are the least",
     .repeats = true},
    {"fail-above", "PCT", "exit with 4 if anything is slower by more, with 125 if unsure"},
    {"format", "FORMAT", "table (default), json, csv, markdown, mail or ministat"},
    {"output", "FILE", "write there when complete; the extension can choose the format", 'o'},
    {"verbose", NULL, "on a terminal, give each row its own notes", 'v'},
    {0},
};

static const struct view {
    const char *format;
    format_writer *write;
    bool of_runs; /* it shows the files' runs, not the verdicts */
} views[] = {
    {"table", write_verdicts},   {"json", write_json},
    {"csv", write_verdicts_csv}, {"markdown", write_verdicts_markdown},
    {"mail", write_mail, true},  {"ministat", write_ministat, true},
};

static int find_view(struct invocation *call, const struct view **view, struct error *error)
{
    TRY(check_output(call, error));
    for (*view = views; *view < views + COUNT_OF(views); ++*view)
        if (!strcmp((*view)->format, call->format->name))
            return 0;
    return error_input(error, "a comparison has no %s format; 'exitlab show' gives a file's",
                       call->format->name);
}

/* One document with every file's results, labelled by file. It has a host if they share one. */
static json_t *merge_files(const json_t *files)
{
    json_t *merged = json_pack("{s[]}", "results");
    json_t *host = json_at(files, "0/document/host");
    bool complete = true;

    each_item(files, f, file) {
        const json_t *document = json_object_get(file, "document");

        if (!json_equal(host, json_object_get(document, "host")))
            host = NULL;
        each_item(json_object_get(document, "results"), r, result) {
            const char *label = json_text_at(result, "label");

            complete = complete &&
                       json_put(result, "label",
                                json_sprintf("%s%sin %s", label, *label ? " " : "",
                                             json_text_at(file, "name"))) &&
                       !json_array_append(json_object_get(merged, "results"), result);
        }
    }
    return json_finish(merged, complete && (!host || !json_object_set(merged, "host", host)));
}

/* Says why the first comparison with this outcome has it. */
static void explain_gate(const json_t *report, const char *gate)
{
    each_item(json_at(report, "comparisons"), i, one) {
        if (!text_is(one, "gate", gate))
            continue;

        struct phrase line =
            phrase_of("%s%s%s", json_text_at(one, "title"), json_at(one, "doubt") ? ": " : "",
                      json_at(one, "doubt") ? explain_doubt(report, one).text : "");
        make_printable(line.text);
        fprintf(stderr, "%s\n", line.text);
        return;
    }
    fputs("some results are unmatched or not measured, so name just the probes that both sides "
          "can run\n",
          stderr);
}

static int gate_status(const json_t *report, const struct standard *standard)
{
    const char *gate = json_text_at(report, "gate");
    bool failed = !strcmp(gate, "fail"), undecided = !strcmp(gate, "undecided");

    if (failed || undecided) {
        fprintf(stderr,
                failed
                    ? "exitlab: regression: slower by more than %g%%: "
                    : "exitlab: undecided: a slowdown above %g%% is neither shown nor ruled out; ",
                standard->fail_above);
        explain_gate(report, gate);
    }
    if (*gate && standard->design != DESIGN_BOOTS && standard->metric != COMPARE_EXITS)
        fputs("exitlab: note: one file a side cannot tell a change from the drift between boots; "
              "give five or more baseline files with --before, and the new ones with --after\n",
              stderr);
    return failed ? STATUS_REGRESSION : undecided ? STATUS_UNDECIDED : STATUS_DONE;
}

static int load_one(const struct invocation *call, const char *path, const char *side,
                    json_t *files, struct error *error)
{
    TRY(output_check_inputs(call->path, &path, 1, error));
    TRY(load_files(&path, 1, import_output, files, error));
    return !side || json_put(json_array_get(files, json_array_size(files) - 1), "side",
                             json_string(side))
               ? 0
               : error_no_memory(error);
}

/* Loads the value of each --SIDE, and the operands from there to the next option. */
static int load_side(const struct invocation *call, const char *side, json_t *files,
                     size_t *operands, struct error *error)
{
    for (size_t i = 0; i < call->option_count; i++) {
        const struct given_option *given = &call->options[i];
        size_t end = i + 1 < call->option_count ? given[1].words_before : call->word_count;

        if (strcmp(given->spec->name, side) != 0)
            continue;
        if (!strncmp(given->value, "--", 2))
            return error_input(error, "--%s needs one or more files", side);
        TRY(load_one(call, given->value, side, files, error));
        for (size_t word = given->words_before; word < end; word++, ++*operands)
            TRY(load_one(call, call->words[word], side, files, error));
    }
    return 0;
}

static int load_inputs(const struct invocation *call, json_t *files, struct error *error)
{
    bool before = option_given(call, "before"), after = option_given(call, "after");
    size_t operands = 0, count = call->word_count;

    for (size_t i = 0; i < call->option_count; i++)
        count += call->options[i].spec->repeats; /* as only --before and --after do */
    TRY(check_file_count(count, error));
    if (!before && !after) {
        if (call->word_count < 2)
            return error_input(error,
                               "compare takes two or more result files; 'exitlab show' takes one");
        for (size_t i = 0; i < call->word_count; i++)
            TRY(load_one(call, call->words[i], NULL, files, error));
        return 0;
    }
    TRY(load_side(call, "before", files, &operands, error));
    TRY(load_side(call, "after", files, &operands, error));
    if (!before || !after || operands < call->word_count)
        return error_input(error, "give both sides, each with its files right behind it: "
                                  "--before FILE... --after FILE...");
    return 0;
}

static int compare(struct invocation *call, struct error *error)
{
    json_t *files = keep(call, json_array()), *notes = keep(call, json_array());
    struct standard standard;
    const struct view *view;
    bool in_cycles;

    TRY(read_standard(call, &standard, error));
    TRY(find_view(call, &view, error));
    TRY(load_inputs(call, files, error));
    TRY(import_align(files, notes, &in_cycles, error));
    if (in_cycles && view->of_runs)
        return error_input(error,
                           "the %s format is in ns, and no file gives the TSC's rate to "
                           "convert cycles; use another format",
                           view->format);
    if (option_given(call, "before") && json_array_size(files) > 2)
        standard.design = DESIGN_BOOTS;
    TRY(compare_files(files, &standard, &call->document, error));

    json_t *report = call->document;
    const json_t *shown = view->of_runs ? keep(call, merge_files(files)) : report;
    if (!shown || json_array_extend(json_at(report, "warnings"), notes) ||
        (in_cycles && !json_put(report, "unit", json_string("cycles"))))
        return error_no_memory(error);
    TRY(write_document(call, view->write, shown, error));
    return gate_status(report, &standard);
}

const struct command compare_command = {
    .name = "compare",
    .operands = "BEFORE AFTER...",
    .summary = "tell whether result files differ, and by how much",
    .details =
        "A file may also be the output of kvm-unit-tests' vmexit.flat or micro-bench. Examples:\n"
        "  exitlab compare before.json after.json\n"
        "  exitlab compare before.json after.json --metric exits\n"
        "  exitlab compare --before old/*.json --after new/*.json\n"
        "  exitlab compare --before good/*.json --after now.json --fail-above 5\n"
        "  exitlab compare vmexit.txt run.json --metric mean\n",
    .options = {compare_options, standard_options},
    .run = compare,
};
