/* exitlab trace: one probe's events, in the order in which they happened. */
#include <stdlib.h>

#include "bench/cli/measuring.h"
#include "bench/result/config.h"
#include "bench/teach/ioctls.h"
#include "bench/teach/narrator.h"
#include "bench/teach/notes.h"
#include "bench/teach/steps.h"
#include "bench/trace/perfetto.h"

#define STEP_TIMEOUT_NS (60 * NS_PER_S)
#define TEXT_SAMPLES 3
#define PERFETTO_SAMPLES 100

enum view {
    VIEW_TEXT,
    VIEW_PERFETTO,
    VIEW_STEPS
};
static const char *const formats[] = {[VIEW_TEXT] = "text", [VIEW_PERFETTO] = "perfetto", NULL};

static const struct option_spec trace_options[] = {
    {"format", "FORMAT", "text (default), or perfetto: Chrome trace JSON, for ui.perfetto.dev"},
    {"step", NULL, "single-step one timed region, and show the registers that change"},
    {"output", "FILE", "write there, replacing the file only when complete", 'o'},
    {0},
};

static void warn_of_gaps(const struct coverage *coverage)
{
    if (*coverage->no_kernel)
        fprintf(stderr, "exitlab: warning: the trace lacks the kernel's clock: %s\n",
                coverage->no_kernel);
    if (coverage->lost)
        fprintf(stderr, "exitlab: warning: %zu events were lost; the trace marks where\n",
                (size_t)coverage->lost);
}

/* Leaves a complete file however the probe ends. */
static int write_perfetto(struct invocation *call, struct error *error)
{
    struct measurement *measurement = call->plan.measurements[0];
    struct perfetto *perfetto = call->memory = malloc(sizeof(*perfetto));

    if (!perfetto)
        return error_no_memory(error);
    TRY(perfetto_begin(perfetto, measurement, call->output.stream, error));

    int status = run_plan(&call->plan, error);
    int ended = perfetto_end(perfetto, config_json(measurement), error);

    warn_of_gaps(perfetto->coverage);
    if (perfetto->failure.code) {
        *error = perfetto->failure;
        return error->code;
    }
    return status < 0 ? status : ended;
}

/* Returns 1 if it has cancelled the host itself. */
static int write_text(struct plan *plan, enum view view, struct ioctl_list *ioctls,
                      struct error *error)
{
    struct code code;

    if (code_open(&code, image_native(), error) < 0) {
        if (view == VIEW_STEPS)
            return error->code;
        fprintf(stderr, "exitlab: warning: %s\n", error->message);
    }
    plan->measurements[0]->repeat = 1;

    int status = view == VIEW_STEPS ? narrate_steps(plan, &code, ioctls, error)
                                    : narrate_exits(plan, &code, ioctls, error);
    fprintf(ioctls->out,
            "\n%zu ioctls are listed above; tracing made %zu more, to look at vCPUs.\n",
            (size_t)ioctls->listed, (size_t)ioctls->unlisted);
    code_close(&code);
    return status;
}

static int trace_job(struct invocation *call, enum view view, struct ioctl_list *ioctls,
                     struct error *error)
{
    const struct measurement *measurement = call->plan.measurements[0];
    const char *name = measurement->job.probe->name;
    bool runs = measurement->status != RESULT_SKIPPED;
    int outcome = 0;

    if (view != VIEW_PERFETTO && measurement->job.vms > 1)
        return error_input(error, "a trace follows one VM; leave out --vms");
    if (runs)
        TRY(outcome = view == VIEW_PERFETTO ? write_perfetto(call, error)
                                            : write_text(&call->plan, view, ioctls, error));
    fflush(ioctls->out);
    if (!runs) /* an earlier file stays as it is */
        output_close(&call->output, -ECANCELED, error);
    if (measurement->status == RESULT_FAILED) {
        print_failure(name, measurement->reason.message, &measurement->fault, stderr);
        return STATUS_FAILED;
    }
    if (measurement->status == RESULT_SKIPPED)
        fprintf(stderr, "exitlab: %s skipped: %s\n", name, measurement->reason.message);
    if (!runs || outcome || !host_cancelled(&call->host))
        return STATUS_DONE;
    TRY(output_close(&call->output, 0, error));
    return error_set(error, ERROR_CANCELLED, ECANCELED,
                     "interrupted; the trace so far was written");
}

static int read_view(const struct invocation *call, struct error *error)
{
    int view = option_choice(call, "format", formats, error);

    if (view < 0 || !option_given(call, "step"))
        return view;
    return view == VIEW_TEXT ? VIEW_STEPS
                             : error_input(error, "--step writes text; leave out --format");
}

static int read_trace_settings(const struct invocation *call, enum view view,
                               struct settings *settings, struct error *error)
{
    settings->runs = 1;
    settings->samples = option_given(call, "time") ? 0
                        : view == VIEW_PERFETTO    ? PERFETTO_SAMPLES
                                                   : TEXT_SAMPLES;
    TRY(read_settings(call, settings, error));
    if (settings->breakdown)
        return error_input(error, "a trace has no breakdown; use 'exitlab run --breakdown'");
    /* A trace takes the kernel's clock wherever there is one. */
    if (settings->clock == CLOCK_KERNEL)
        settings->clock = CLOCK_GUEST;
    if (view != VIEW_STEPS)
        return 0;
    if (settings->mode == MODE_USER || settings->clock == CLOCK_MONITOR)
        return error_input(
            error,
            "--step needs kernel mode and the guest's timestamps; leave out --mode and --clock");
    settings->mode = MODE_KERNEL;
    if (!settings->timeout_ns) /* each step counts as progress, so nothing would ever stall */
        settings->timeout_ns = STEP_TIMEOUT_NS;
    return 0;
}

static int run(struct invocation *call, struct error *error)
{
    int view = read_view(call, error);
    struct settings settings = settings_default();
    struct selection selection;

    TRY(view);
    TRY(read_trace_settings(call, (enum view)view, &settings, error));
    TRY(read_selection(call, &selection, error));
    if (!call->word_count || selection.count != 1)
        return error_input(error, "name one probe, such as ipi.halted; 'exitlab list' shows them");
    if (view != VIEW_PERFETTO && selection.choices[0].probe->guest)
        return error_input(error, "%s has no payload to narrate; use --format perfetto",
                           selection.choices[0].probe->name);
    TRY(settings_check(&settings, &selection, error));
    TRY(output_check(call->path, error));
    TRY(output_open(&call->output, call->path, error));

    struct ioctl_list *ioctls = temporary_array(1, sizeof(*ioctls));

    ioctls->out = call->output.stream;

    struct kvm_observer observer = {view == VIEW_PERFETTO ? NULL : ioctl_list_add, ioctls};
    TRY(open_host(call, (struct host_options){.observer = observer}, error));
    TRY(plan_add(&call->plan, &selection, &settings, error));
    return trace_job(call, (enum view)view, ioctls, error);
}

const struct command trace_command = {
    .name = "trace",
    .operands = "PROBE",
    .purpose = FOR_LEARNING,
    .summary = "narrate a run: its ioctls, then its exits, wake-ups and IPIs on one timeline",
    .details = "A trace is one run of 3 samples (100 for perfetto), unless --runs, --samples or\n"
               "--time say more.\n"
               "\n"
               "Examples:\n"
               "  exitlab trace exit.mmio\n"
               "  exitlab trace exit.mmio --step\n"
               "  exitlab trace ipi.halted --format perfetto -o ipi.json\n",
    .options = {setting_options, trace_options, device_options},
    .everyday = "step samples set format output",
    .refuses = "breakdown",
    .run = run,
};
