/* exitlab report: result files as one page with pictures. */
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "bench/cli/measuring.h"
#include "bench/report/html/html.h"
#include "bench/result/comparisons.h"
#include "bench/result/load.h"

extern const struct command show_command;

static const struct option_spec report_options[] = {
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

static int write_page(struct invocation *call, struct error *error)
{
    json_t *page = keep(call, json_pack("{s[]}", "files")), *compared;
    struct standard standard;

    TRY(read_standard(call, &standard, error));
    TRY(output_check(call->path, error));
    TRY(output_check_inputs(call->path, call->words, call->word_count, error));
    TRY(load_files(call->words, call->word_count, NULL, json_at(page, "files"), error));
    if (call->word_count > 1) {
        TRY(compare_files(json_at(page, "files"), &standard, &compared, error));
        if (!json_put(page, "compared", compared))
            return error_no_memory(error);
    }
    return write_document(call, write_html, page, error);
}

static int report(struct invocation *call, struct error *error)
{
    if (!call->word_count)
        return error_input(error, "report takes result files; write one with "
                                  "'exitlab run -o FILE.json'");
    if (!wants_page(option_value(call, "format", NULL), call->path)) {
        if (call->word_count > 1)
            return error_input(error, "only html shows several files; use -o FILE.html, or "
                                      "'exitlab compare'");
        return show_command.run(call, error);
    }
    if (!call->path && isatty(STDOUT_FILENO))
        return error_input(error, "a page is of no use on a terminal; add -o FILE.html");
    return write_page(call, error);
}

const struct command report_command = {
    .name = "report",
    .operands = "FILE...",
    .summary = "draw result files as one self-contained HTML page",
    .details = "Several files are also compared with the first. Examples:\n"
               "  exitlab report run.json -o run.html\n"
               "  exitlab report before.json after.json -o change.html\n",
    .options = {standard_options, report_options},
    .run = report,
};
