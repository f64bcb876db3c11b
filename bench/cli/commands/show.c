/* exitlab show: a saved result file, in any format. */
#include "bench/cli/settings.h"
#include "bench/cli/showing.h"

static int show(struct invocation *call, struct error *error)
{
    if (call->word_count != 1)
        return error_input(error, "show takes one result file; 'exitlab compare' takes several");
    return wants_page(call, false) ? show_page(call, error) : show_file(call, error);
}

const struct command show_command = {
    .name = "show",
    .operands = "FILE",
    .purpose = FOR_RESULTS,
    .summary = "show a saved result file again, in any format",
    .details = "FILE may be - for standard input. Examples:\n"
               "  exitlab show before.json --format markdown\n"
               "  exitlab show sweep.json -o sweep.csv\n",
    .options = {output_options},
    .run = show,
};
