#include "bench/cli/deliver.h"

#include <string.h>
#include <unistd.h>

#include "bench/cli/settings.h"
#include "bench/report/terminal.h"
#include "bench/teach/notes.h"

bool writes_table_to_stdout(const struct arguments *arguments)
{
    return !option_given(arguments, "output") &&
           !strcmp(option_value(arguments, "format", "table"), "table");
}

void warn_of_proofs(const json_t *document)
{
    each_item(json_at(document, "results"), i, result) {
        struct phrase title = result_title(result);

        make_printable(title.text);
        if (result_ok(result) && proof_of(result) != PROOF_OK)
            fprintf(stderr,
                    "exitlab: warning: %s: proof %s; the figures may not be of the probe's path\n",
                    title.text, result_proof(result));
    }
}

int write_results(const struct arguments *arguments, const json_t *document, struct error *error)
{
    struct style style = {.ticks = option_given(arguments, "ticks"),
                          .verbose = option_given(arguments, "verbose")};
    const struct format *format;

    TRY(read_format(arguments, &format, error));
    TRY(format_write(format->write, option_value(arguments, "output", NULL), document, style,
                     error));
    if (format->write == write_ministat ||
        (format->write == write_mail && !json_at(document, "study")))
        warn_of_proofs(document);
    return 0;
}

/* A table on the terminal already holds these; any other destination would hide them. */
static void echo_warnings(const json_t *result)
{
    const json_t *warnings = json_object_get(result, "warnings");

    for (size_t i = 0; i < json_array_size(warnings); i++)
        fprintf(stderr, "exitlab: warning: %s: %s\n", result_title(result).text,
                json_string_value(json_array_get(warnings, i)));
}

/* A reader gets each warning once. A log gets a line for every result that has it. */
static int summarise_warnings(const json_t *document, struct error *error)
{
    struct printer out = {stderr, SYNTAX_TEXT, {.terminal = true}};

    print_warnings(&out, document);
    return printer_close(&out) ? 0 : error_no_memory(error);
}

static int deliver(const struct arguments *arguments, const struct plan *plan,
                   const json_t *document, struct error *error)
{
    const json_t *results = json_object_get(document, "results");
    bool table = writes_table_to_stdout(arguments);
    bool seen = table && isatty(STDOUT_FILENO), measured = false;
    int status = STATUS_DONE;

    each_item(results, i, result)
        measured |= result_ok(result);
    if (!measured && host_cancelled(plan->host) &&
        access(option_value(arguments, "output", ""), F_OK) == 0)
        return error_set(error, ERROR_CANCELLED, ECANCELED,
                         "interrupted before any run finished; nothing was written");
    TRY(write_results(arguments, document, error));
    if (!seen && isatty(STDERR_FILENO))
        TRY(summarise_warnings(document, error));
    for (size_t i = 0; i < json_array_size(results); i++) {
        const json_t *result = json_array_get(results, i);

        print_insn_note(result, table ? stdout : stderr);
        if (!seen && !isatty(STDERR_FILENO))
            echo_warnings(result);
        if (!text_is(result, "status", "failed"))
            continue;
        fflush(stdout);
        print_failure(result_title(result).text, json_text_at(result, "reason"),
                      &plan->measurements[i]->fault, stderr);
        status = STATUS_FAILED;
    }
    if (host_cancelled(plan->host))
        return error_set(error, ERROR_CANCELLED, ECANCELED,
                         "interrupted; the finished runs were written");
    return status;
}

int deliver_results(const struct arguments *arguments, const struct plan *plan, json_t *document,
                    struct error *error)
{
    int status = deliver(arguments, plan, document, error);

    json_decref(document);
    return status;
}
