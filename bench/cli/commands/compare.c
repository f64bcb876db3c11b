/* exitlab compare: result files against the first of them, or several boots against several. */
#include <string.h>

#include "bench/cli/import.h"
#include "bench/cli/measuring.h"
#include "bench/compare/comparisons.h"
#include "bench/document/load.h"
#include "bench/report/parts.h"

static const struct option_spec own_options[] = {
    {"before", "FILE...", "the baseline: a file for each boot, up to the next option",
     .repeats = true},
    {"after", "FILE...", "the same for the change; at least six files in all", .repeats = true},
    {"fail-above", "PCT", "exit with 4 if anything is slower by more, with 125 if unsure"},
    {"format", "FORMAT", "table (default), json, csv, markdown, mail or ministat"},
    {"output", "FILE", "write there when complete; the extension can choose the format", 'o'},
    {"ticks", NULL, "compare times in counter ticks"},
    {"verbose", NULL, "on a terminal, give each row its own notes", 'v'},
    {0},
};

/* Says why the first comparison with this outcome has it. */
static void explain_gate(const json_t *report, const char *gate)
{
    each_item(json_at(report, "comparisons"), i, one) {
        if (!text_is(one, "gate", gate))
            continue;

        struct phrase line =
            phrase_of("%s%s%s", json_text_at(one, "title"), json_at(one, "advice") ? ": " : "",
                      json_text_at(one, "advice"));

        make_printable(line.text);
        fprintf(stderr, "%s\n", line.text);
        return;
    }
    fputs("some results are unmatched or not measured, so name just the probes that both sides "
          "can run\n",
          stderr);
}

static int gate_status(const json_t *report, const struct compare_options *judging)
{
    const char *gate = json_text_at(report, "gate");
    bool failed = !strcmp(gate, "fail"), undecided = !strcmp(gate, "undecided");

    if (failed || undecided) {
        fprintf(stderr,
                failed
                    ? "exitlab: regression: slower by more than %g%%: "
                    : "exitlab: undecided: a slowdown above %g%% is neither shown nor ruled out; ",
                judging->fail_above);
        explain_gate(report, gate);
    }
    return failed ? STATUS_REGRESSION : undecided ? STATUS_UNDECIDED : STATUS_DONE;
}

static int load_one(const struct invocation *call, const char *path, const char *side,
                    json_t *files, struct error *error)
{
    TRY(output_check_inputs(call->path, &path, 1, error));
    TRY(load_files(&path, 1, import_output, files, error));
    if (side)
        json_put(json_array_get(files, json_array_size(files) - 1), "side", json_string(side));
    return 0;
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
    json_t *files = keep(call, json_array()), *notes = keep(call, json_array()), *runs = NULL;
    struct compare_options judging;

    TRY(read_compare_options(call, &judging, error));
    TRY(check_output(call, error));
    if (call->format->write == write_prometheus)
        return error_input(error,
                           "a comparison has no prometheus format; 'exitlab show' gives a file's");
    TRY(load_inputs(call, files, error));
    TRY(import_align(files, judging.ticks, notes, error));
    if (call->format->write == write_mail || call->format->write == write_ministat)
        runs = keep(call, json_array());
    call->document = compare_files(files, judging, runs);
    json_array_extend(json_at(call->document, "warnings"), notes);
    json_object_set(call->document, "runs", runs);
    if (text_is(call->document, "comparisons/0/unit", "cycles"))
        json_put(call->document, "unit", json_string("cycles"));
    TRY(write_document(call, call->document, error));
    return gate_status(call->document, &judging);
}

const struct command compare_command = {
    .name = "compare",
    .operands = "BEFORE AFTER...",
    .purpose = FOR_RESULTS,
    .summary = "tell whether result files differ, and by how much",
    .details =
        "A file may also be the output of kvm-unit-tests' vmexit.flat or micro-bench. Examples:\n"
        "  exitlab compare before.json after.json\n"
        "  exitlab compare before.json after.json --metric exits\n"
        "  exitlab compare --before old/*.json --after new/*.json\n"
        "  exitlab compare --before good/*.json --after now.json --fail-above 5\n"
        "  exitlab compare vmexit.txt run.json\n",
    .options = {own_options, verdict_options},
    .everyday = "before after fail-above metric format",
    .run = compare,
};
