/* exitlab report: result files as one page with pictures. */
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "bench/cli/experiment.h"
#include "bench/report/html/html.h"
#include "bench/report/output.h"
#include "bench/result/comparisons.h"
#include "bench/result/load.h"

extern const struct command show_command;

static const struct option_spec report_options[] = {
    {"metric", "NAME", METRIC_HELP},
    {"alpha", "RISK", ALPHA_HELP},
    {"min-effect", "PCT", MIN_EFFECT_HELP},
    {"format", "FORMAT", "html (default); for one file, also any format of 'exitlab show'"},
    {"output", "FILE", "write there when complete; the extension can choose the format", 'o'},
    {"ticks", NULL, "show a table in counter ticks"},
    {"verbose", NULL, "show all evidence and every exit record in a table", 'v'},
    {0},
};

/* Without --format, any name gets a page unless its extension is another format's. */
static bool wants_page(const char *format, const char *path)
{
    const char *extension = path ? strrchr(path, '.') : NULL;
    const struct format *found;
    struct error error;

    if (format)
        return !strcasecmp(format, "html");
    return !extension || format_find(NULL, path, &found, &error) < 0 ||
           strcasecmp(extension, found->extension) != 0;
}

static int write_page(const struct arguments *arguments, const char *path, json_t *page,
                      struct error *error)
{
    json_t *files = json_object_get(page, "files"), *compared;
    struct standard standard;

    TRY(read_standard(arguments, &standard, error));
    TRY(output_check(path, error));
    TRY(output_check_inputs(path, arguments->words, arguments->word_count, error));
    TRY(load_files(arguments->words, arguments->word_count, NULL, files, error));
    if (arguments->word_count > 1) {
        TRY(compare_files(files, &standard, &compared, error));
        if (!json_put(page, "compared", compared))
            return error_no_memory(error);
    }
    return format_write(write_html, path, page, (struct style){0}, error);
}

static int report(const struct arguments *arguments, struct error *error)
{
    const char *path = option_value(arguments, "output", NULL);

    if (!arguments->word_count)
        return error_input(error, "report takes result files; write one with "
                                  "'exitlab run -o FILE.json'");
    if (!wants_page(option_value(arguments, "format", NULL), path)) {
        if (arguments->word_count > 1)
            return error_input(error, "only html shows several files; use -o FILE.html, or "
                                      "'exitlab compare'");
        return show_command.run(arguments, error);
    }
    if (!path && isatty(STDOUT_FILENO))
        return error_input(error, "a page is of no use on a terminal; add -o FILE.html");

    json_t *page = json_pack("{s[]}", "files");
    int status = page ? write_page(arguments, path, page, error) : error_no_memory(error);
    json_decref(page);
    return status;
}

const struct command report_command = {
    .name = "report",
    .operands = "FILE...",
    .summary = "draw result files as one self-contained HTML page",
    .details = "Several files are also compared with the first. Examples:\n"
               "  exitlab report run.json -o run.html\n"
               "  exitlab report before.json after.json -o change.html\n",
    .options = {report_options},
    .run = report,
};
