/* exitlab overhead: the same workloads on the host and in a Linux guest. */
#include "bench/studies/overhead/overhead.h"

#include "bench/cli/measuring.h"

static int overhead(struct invocation *call, struct error *error)
{
    struct selection selection = {0};

    if (call->word_count || call->command)
        TRY(read_selection(call, &selection, error));
    return run_study(call, &overhead_spec, &selection, error);
}

const struct command overhead_command = {
    .name = "overhead",
    .operands = "[PROBE]... | -- COMMAND [ARG]...",
    .takes_command = true,
    .purpose = FOR_YOUR_WORKLOAD,
    .summary = "what virtualisation adds: the same workloads on the host and in a Linux guest",
    .details = "With no name: every built-in linux.* workload. Examples:\n"
               "  exitlab overhead\n"
               "  exitlab overhead linux.futex --halt-poll 0 --kernel arch/x86/boot/bzImage\n"
               "  exitlab overhead --score '([0-9]+) ops/sec' -- perf bench sched pipe -l 20000\n",
    .options = {setting_options, verdict_options, output_options, device_options},
    .defaults = {{"runs", "7"}, {"time", "100ms"}},
    .everyday = "score cost put smp kernel runs format output",
    .run = overhead,
};
