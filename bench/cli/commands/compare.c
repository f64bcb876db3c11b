/* exitlab compare: result files against the first of them. */
#include <string.h>

#include "bench/cli/experiment.h"
#include "bench/report/verdicts.h"
#include "bench/result/fields.h"
#include "bench/result/load.h"

static const struct option_spec compare_options[] = {
    {"fail-above", "PCT", "exit with 4 if anything is slower by more, with 125 if unsure"},
    {"alpha", "RISK", ALPHA_HELP},
    {"min-effect", "PCT", MIN_EFFECT_HELP},
    {"format", "FORMAT", "table (default), json, csv, markdown, mail or ministat"},
    {"output", "FILE", "write there when complete; the extension can choose the format", 'o'},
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

static int find_view(const struct arguments *arguments, const struct view **view,
                     struct error *error)
{
    const char *format;

    TRY(format_resolve(option_value(arguments, "format", NULL),
                       option_value(arguments, "output", NULL), &format, error));
    for (*view = views; *view < views + COUNT_OF(views); ++*view)
        if (!strcmp((*view)->format, format))
            return check_output(arguments, error);
    return error_input(error, "a comparison has no %s format; 'exitlab show' gives a file's",
                       format);
}

/* One document with every file's results, labelled by file. It has a host if they share one. */
static json_t *merge_files(const json_t *files)
{
    json_t *merged = json_pack("{s[]}", "results"), *file, *result;
    json_t *host = json_object_get(json_object_get(json_array_get(files, 0), "document"), "host");
    bool complete = true;
    size_t f, r;

    json_array_foreach(files, f, file) {
        const json_t *document = json_object_get(file, "document");

        if (!json_equal(host, json_object_get(document, "host")))
            host = NULL;
        json_array_foreach(json_object_get(document, "results"), r, result) {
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

static int write_view(const struct arguments *arguments, const struct view *view,
                      const json_t *files, const json_t *report, struct error *error)
{
    json_t *shown = view->of_runs ? merge_files(files) : json_incref((json_t *)report);
    int status = shown ? format_write_with(view->write, option_value(arguments, "output", NULL),
                                           shown, (struct style){0}, error)
                       : error_no_memory(error);

    json_decref(shown);
    return status;
}

static int gate_status(const json_t *report, double limit)
{
    const char *gate = json_text_at(report, "gate");

    if (!strcmp(gate, "fail")) {
        fprintf(stderr, "exitlab: regression: slower by more than %g%%\n", limit);
        return STATUS_REGRESSION;
    }
    if (strcmp(gate, "undecided") != 0)
        return STATUS_DONE;
    fprintf(stderr,
            "exitlab: undecided: a slowdown above %g%% is neither shown nor ruled out; %s\n", limit,
            json_array_size(json_object_get(report, "unmatched"))
                ? "some results are unmatched or not measured, so name just the probes that both "
                  "sides can run"
                : "take more --runs");
    return STATUS_UNDECIDED;
}

static int compare(const struct arguments *arguments, struct error *error)
{
    struct standard standard;
    const struct view *view;

    if (arguments->word_count < 2)
        return error_input(error,
                           "compare takes two or more result files; 'exitlab show' takes one");
    TRY(read_standard(arguments, &standard, error));
    TRY(find_view(arguments, &view, error));

    json_t *files = json_array(), *report = NULL;
    int status = load_files(arguments->words, arguments->word_count, files, error);
    if (status == 0)
        status = compare_files(files, &standard, &report, error);
    if (status == 0)
        status = write_view(arguments, view, files, report, error);
    if (status == 0)
        status = gate_status(report, standard.fail_above);
    json_decref(report);
    json_decref(files);
    return status;
}

const struct command compare_command = {
    .name = "compare",
    .operands = "BEFORE AFTER...",
    .summary = "tell whether result files differ, and by how much",
    .details = "Examples:\n"
               "  exitlab compare before.json after.json\n"
               "  exitlab compare before.json after.json --format mail\n"
               "  exitlab compare good.json now.json --fail-above 5\n",
    .options = {compare_options},
    .run = compare,
};
