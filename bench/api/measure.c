/* The two ways to measure: in fresh VMs, and in warm ones. Both run the handle's plan. */
#include <stdlib.h>
#include <sys/eventfd.h>

#include "bench/api/handle.h"
#include "bench/probes/catalogue.h"

/* A mistake in the settings is named before a missing KVM is: it is one on every host. */
static int make_plan(struct exitlab *lab, struct error *error)
{
    struct selection selection = lab->selection;

    handle_forget(lab, true);
    if (!selection.count)
        TRY(catalogue_select(&selection, NULL, error));
    TRY(settings_check(&lab->settings, &selection, error));
    if (lab->open_error.code) {
        *error = lab->open_error;
        return error_negative(error->code);
    }
    /* A handle may live for months, and the host change meanwhile. */
    host_forget_fingerprint(&lab->host);

    lab->entries = calloc(selection.count + 1, sizeof(*lab->entries));
    if (!lab->entries)
        return error_no_memory(error);

    int status = plan_add(&lab->plan, &selection, &lab->settings, error);
    for (size_t i = 0; status == 0 && i < lab->plan.count; i++) {
        lab->entries[i].record = (struct record){&lab->options, i, lab->opened_at};
        status = record_attach(&lab->entries[i].record, lab->plan.measurements[i], error);
    }
    if (status < 0)
        handle_forget(lab, true);
    return status;
}

/* No guest runs between two runs, so this is when the caller is handed their exits. */
static void between_runs(void *context, const struct progress *progress)
{
    const struct exitlab *lab = context;
    struct exitlab_progress shown = {
        .size = sizeof(shown),
        .probe = progress->next ? progress->next->probe->name : NULL,
        .done = progress->done,
        .total = progress->total,
    };

    for (size_t i = 0; lab->options.on_exit && i < lab->plan.count; i++)
        record_deliver(&lab->entries[i].record);
    if (lab->options.on_progress)
        lab->options.on_progress(lab->options.context, &shown);
}

/* A cancellation is used up by the call that reports it. */
static int run_plan(struct exitlab *lab)
{
    eventfd_t ignored;

    lab->plan.report = between_runs;
    lab->plan.context = lab;

    int status = plan_run(&lab->plan, &lab->error);
    host_end_fingerprint(&lab->host);
    if (status < 0 && lab->error.kind == ERROR_CANCELLED)
        eventfd_read(lab->host.cancel_fd, &ignored);
    return handle_outcome(lab, status);
}

int exitlab_run(struct exitlab *lab)
{
    TRY(handle_check(lab));
    TRY(handle_outcome(lab, make_plan(lab, &lab->error)));
    host_begin_fingerprint(&lab->host);
    return run_plan(lab);
}

/* A probe that failed last time gets another chance, in a new VM. */
int exitlab_sample(struct exitlab *lab, uint64_t samples)
{
    TRY(handle_check(lab));
    if (samples > MAX_SAMPLES)
        return error_input(&lab->error, "more samples than the limit of %d were asked for",
                           MAX_SAMPLES);
    if (!lab->warm)
        TRY(handle_outcome(lab, make_plan(lab, &lab->error)));
    handle_forget(lab, false);
    for (size_t i = 0; i < lab->plan.count; i++) {
        struct measurement *measurement = lab->plan.measurements[i];

        measurement_reset(measurement);
        measurement->keep_warm = true;
        measurement->runs_wanted = 1;
        measurement->samples = samples ? samples : lab->settings.samples;
    }
    lab->warm = true;
    return run_plan(lab);
}
