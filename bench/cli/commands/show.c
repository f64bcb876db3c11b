/* exitlab show: a saved result file, in any format. */
#include "bench/cli/measuring.h"
#include "bench/result/load.h"

static int show(struct invocation *call, struct error *error)
{
    if (call->word_count != 1)
        return error_input(error, "show takes one result file; 'exitlab compare' takes several");
    TRY(check_output(call, error));
    TRY(output_check_inputs(call->path, call->words, 1, error));
    TRY(load_results(call->words[0], NULL, &call->document, error));
    return write_document(call, call->format->write, call->document, error);
}

const struct command show_command = {
    .name = "show",
    .operands = "FILE",
    .summary = "show a saved result file again, in any format",
    .details = "FILE may be - for standard input. Examples:\n"
               "  exitlab show before.json --format markdown\n"
               "  exitlab show sweep.json -o sweep.csv\n",
    .options = {output_options},
    .run = show,
};
