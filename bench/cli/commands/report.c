/* exitlab report: result files as one page with pictures. */
#include "bench/cli/settings.h"
#include "bench/cli/showing.h"

static const struct option_spec report_options[] = {
    {"format", "FORMAT", "html (default); for one file, also any format of 'exitlab show'"},
    {"output", "FILE", "write there when complete; the extension can choose the format", 'o'},
    {"ticks", NULL, "show a table in counter ticks"},
    {"verbose", NULL, "show all evidence and every exit record in a table", 'v'},
    {0},
};

static int report(struct invocation *call, struct error *error)
{
    if (!call->word_count)
        return error_input(error, "report takes result files; write one with "
                                  "'exitlab run -o FILE.json'");
    if (call->word_count > 1 && !wants_page(call, true))
        return error_input(error, "only html shows several files; use -o FILE.html, or "
                                  "'exitlab compare'");
    for (const struct option_spec *spec = verdict_options; spec->name; spec++)
        if (call->word_count == 1 && option_given(call, spec->name))
            return error_input(error, "--%s is for comparing; name several files, or leave it out",
                               spec->name);
    return wants_page(call, true) ? show_page(call, error) : show_file(call, error);
}

const struct command report_command = {
    .name = "report",
    .operands = "FILE...",
    .purpose = FOR_RESULTS,
    .summary = "draw result files as one self-contained HTML page",
    .details = "Several files are also compared with the first. Examples:\n"
               "  exitlab report run.json -o run.html\n"
               "  exitlab report before.json after.json -o change.html\n",
    .options = {verdict_options, report_options},
    .everyday = "output",
    .run = report,
};
