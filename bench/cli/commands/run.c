/* exitlab run: measure some probes. */
#include "bench/cli/measuring.h"

static int measure(const struct arguments *arguments, struct plan *plan, struct error *error)
{
    json_t *document;

    plan->host->summary_only = writes_table_to_stdout(arguments);
    TRY(run_plan(plan, error));
    TRY(plan_document(plan, arguments->line, &document, error));
    return deliver_results(arguments, plan, document, error);
}

static int run(const struct arguments *arguments, struct error *error)
{
    struct settings settings = settings_default();
    struct selection selection;
    struct host host;
    struct plan plan = {&host, timeline_attach};

    TRY(read_settings(arguments, &settings, error));
    TRY(read_selection(arguments, &selection, error));
    TRY(settings_check(&settings, &selection, error));
    TRY(check_output(arguments, error));
    TRY(open_host(arguments, NULL, &host, error));

    int status = plan_add(&plan, &selection, &settings, error);
    if (status == 0)
        status = measure(arguments, &plan, error);
    plan_free(&plan);
    close_host(&host);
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
