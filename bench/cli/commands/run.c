/* exitlab run: measure some probes. */
#include "bench/cli/measuring.h"

static int run(struct invocation *call, struct error *error)
{
    struct settings settings = settings_default();
    struct selection selection;

    TRY(read_settings(call, &settings, error));
    TRY(read_selection(call, &selection, error));
    TRY(settings_check(&settings, &selection, error));
    TRY(check_output(call, error));
    TRY(open_host(
        call,
        (struct host_options){.summary_only = writes_table_to_stdout(call), .reads_ahead = true},
        error));
    TRY(plan_add(&call->plan, &selection, &settings, error));
    TRY(measure_plan(call, error));
    return deliver_results(call, error);
}

const struct command run_command = {
    .name = "run",
    .operands = "[PROBE|FAMILY|GLOB]... | -- COMMAND [ARG]...",
    .takes_command = true,
    .purpose = FOR_MEASURING,
    .summary = "measure probes; with no name, a default set of exits, HLT, IPI and TLB",
    .details = "Examples:\n"
               "  exitlab run\n"
               "  exitlab run hlt --halt-poll 0\n"
               "  exitlab run ipi.running --smp 2x2x2 --set target=other-socket -o ipi.json\n"
               "  exitlab run --put data --env THREADS=4 -- ./bench.sh data\n",
    .options = {setting_options, output_options, device_options},
    .everyday = "smp runs time set breakdown format output verbose",
    .run = run,
};
