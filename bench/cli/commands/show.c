/* exitlab show: a saved result file, in any format. */
#include "bench/cli/measuring.h"
#include "bench/report/output.h"
#include "bench/result/load.h"

static int show(const struct arguments *arguments, struct error *error)
{
    json_t *document;

    if (arguments->word_count != 1)
        return error_input(error, "show takes one result file; 'exitlab compare' takes several");
    TRY(check_output(arguments, error));
    TRY(output_check_inputs(option_value(arguments, "output", NULL), arguments->words, 1, error));
    TRY(load_results(arguments->words[0], NULL, &document, error));

    int status = write_results(arguments, document, error);
    json_decref(document);
    return status;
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
