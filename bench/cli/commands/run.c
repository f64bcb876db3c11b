/* exitlab run: measure some probes, through the library's public interface. */
#include "bench/api/handle.h"
#include "bench/cli/measuring.h"

/* Passes on a public function's failure, as the kind that main() has an exit status for. */
static int checked(const struct exitlab *lab, int status, struct error *error)
{
    enum error_kind kind = status == -EINVAL   ? ERROR_INPUT
                           : status == -ENODEV ? ERROR_NO_KVM
                                               : ERROR_FAILED;

    return status < 0 ? error_set(error, kind, -status, "%s", exitlab_error(lab)) : 0;
}

static int configure(struct exitlab *lab, const struct arguments *arguments)
{
    for (size_t i = 0; i < arguments->option_count; i++)
        for (const struct option_spec *spec = setting_options; spec->name; spec++)
            if (arguments->options[i].spec == spec)
                TRY(exitlab_set(lab, spec->name, arguments->options[i].value));
    for (size_t i = 0; i < arguments->word_count; i++)
        TRY(exitlab_select(lab, arguments->words[i]));
    return 0;
}

static int measure(struct exitlab *lab, const struct arguments *arguments, struct error *error)
{
    json_t *document;

    TRY(checked(lab, configure(lab, arguments), error));
    TRY(check_output(arguments, error));

    lab->host.summary_only = writes_table_to_stdout(arguments);

    int outcome = exitlab_run(lab);
    if (outcome != -ECANCELED)
        TRY(checked(lab, outcome, error));
    /* What exitlab_json() serialises. Parsing its text again would add a tenth to the start-up. */
    TRY(plan_results(&lab->plan, arguments->line, &document, error));

    int status = deliver_results(arguments, &lab->plan, document, outcome == -ECANCELED, error);
    json_decref(document);
    return status;
}

static void on_progress(void *line, const struct exitlab_progress *progress)
{
    show_progress(line, progress->probe, progress->done, progress->total);
}

static void cancel(void *lab)
{
    exitlab_cancel(lab);
}

static int run(const struct arguments *arguments, struct error *error)
{
    struct progress_line line = progress_line_start();
    struct exitlab_options options = {
        .size = sizeof(options),
        .device = option_value(arguments, "device", NULL),
        .context = &line,
        .on_progress = on_progress,
    };
    struct exitlab *lab;

    lift_descriptor_limit();
    /* exitlab_run() repeats a failure to open, but only after any mistake in the usage. */
    exitlab_open(&lab, &options);
    if (!lab)
        return error_no_memory(error);
    cancel_on_signals(cancel, lab);

    int status = measure(lab, arguments, error);
    cancel_on_signals(NULL, NULL);
    exitlab_close(lab);
    return status;
}

const struct command run_command = {
    .name = "run",
    .operands = "[PROBE|FAMILY|GLOB]...",
    .summary = "measure probes; with no name, a default set of exits, HLT, IPI and TLB",
    .details = "Examples:\n"
               "  exitlab run\n"
               "  exitlab run hlt --halt-poll 0\n"
               "  exitlab run ipi.running --smp 2x2x2 --set target=other-socket -o ipi.json\n",
    .options = {setting_options, output_options, device_options},
    .run = run,
};
