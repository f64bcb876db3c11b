/* The two ways to measure: in fresh VMs, and in warm ones. */
#include <stdlib.h>
#include <sys/eventfd.h>

#include "bench/api/handle.h"
#include "vmm/clock.h"

#define SETTLING_SAMPLES 2 /* for each member */

static void cool(struct entry *entry)
{
    session_close(entry->session);
    entry->session = NULL;
}

void handle_cool(struct exitlab *lab)
{
    for (size_t i = 0; i < lab->plan.count; i++)
        cool(&lab->entries[i]);
    lab->warm = false;
}

static void forget_results(struct exitlab *lab)
{
    for (size_t i = 0; i < lab->plan.count; i++) {
        struct entry *entry = &lab->entries[i];

        json_decref(entry->result);
        entry->result = NULL;
        entry->samples.count = entry->finished_samples = entry->exits.count = 0;
        entry->out_of_memory = false;
    }
    free(lab->json);
    lab->json = NULL;
}

void handle_clear(struct exitlab *lab)
{
    handle_cool(lab);
    forget_results(lab);
    for (size_t i = 0; i < lab->plan.count; i++) {
        free(lab->entries[i].samples.items);
        free(lab->entries[i].exits.items);
    }
    free(lab->entries);
    lab->entries = NULL;
    plan_free(&lab->plan);
}

/* A mistake in the settings is named before a missing KVM is: it is one on every host. */
static int make_plan(struct exitlab *lab, struct error *error)
{
    struct selection selection = lab->selection;

    handle_clear(lab);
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
        lab->entries[i] = (struct entry){.lab = lab, .job = lab->plan.jobs[i]};
        lab->entries[i].lasting_warnings = json_array_size(lab->plan.jobs[i]->findings.warnings);
        status = entry_watch(&lab->entries[i], error);
    }
    if (status < 0)
        handle_clear(lab);
    return status;
}

static void report(void *context, const struct progress *progress)
{
    const struct exitlab *lab = context;
    struct exitlab_progress shown = {
        .size = sizeof(shown),
        .probe = progress->next ? progress->next->probe->name : NULL,
        .done = progress->done,
        .total = progress->total,
    };

    if (lab->options.on_progress)
        lab->options.on_progress(lab->options.context, &shown);
}

/* A cancellation is used up by the call that reports it. */
static int finish(struct exitlab *lab, int status)
{
    eventfd_t ignored;

    if (status < 0 && lab->error.kind == ERROR_CANCELLED)
        eventfd_read(lab->host.cancel_fd, &ignored);
    return handle_outcome(lab, status);
}

int exitlab_run(struct exitlab *lab)
{
    TRY(handle_check(lab));
    TRY(handle_outcome(lab, make_plan(lab, &lab->error)));
    lab->plan.report = report;
    lab->plan.context = lab;
    host_begin_fingerprint(&lab->host);

    int status = plan_run(&lab->plan, &lab->error);
    host_end_fingerprint(&lab->host);
    return finish(lab, status);
}

static int take_stretch(struct session *session, struct stretch stretch, struct error *error)
{
    TRY(stretch_start(session, &stretch, error));
    return stretch_finish(session, error);
}

/*
 * A lone vCPU was parked between two samples, and goes straight on. Where there are several, one
 * may have been stopped in mid-operation, so the first samples would include the idle time.
 */
static int sample_again(struct session *session, struct error *error)
{
    const struct job *job = session->job;
    uint64_t members = job->senders + job->targets;
    uint64_t timeout_ns = job->settings.timeout_ns;

    session->watchdog.deadline_ns = timeout_ns ? monotonic_ns() + timeout_ns : 0;
    session->watchdog.paused_ns = 0;
    if (job->settings.warm_up_ns || job->annex)
        TRY(session_warm_up(session, error));
    else if (members > 1)
        TRY(take_stretch(session, (struct stretch){.samples = SETTLING_SAMPLES * members}, error));
    return take_stretch(session, session_timed_stretch(session), error);
}

static int sample_job(struct entry *entry, struct error *error)
{
    if (host_cancelled(entry->job->host))
        return error_interrupted(error);
    if (entry->session)
        return sample_again(entry->session, error);
    TRY(session_open(entry->job, &entry->session, error));
    entry->lasting_warnings = json_array_size(entry->job->findings.warnings);
    return session_run(entry->session, error);
}

/* A job that failed last time gets another chance, in a new VM. */
static int renew(struct entry *entry, uint64_t samples, struct error *error)
{
    struct job *job = entry->job;

    job->settings.runs = 1;
    job->settings.samples = samples ? samples : entry->lab->settings.samples;
    if (job->status == JOB_FAILED)
        job->status = JOB_OK;
    while (json_array_size(job->findings.warnings) > entry->lasting_warnings)
        json_array_remove(job->findings.warnings, entry->lasting_warnings);
    return job_reset(job, error);
}

static int sample_all(struct exitlab *lab, struct error *error)
{
    struct progress progress = {0};
    int status = 0;

    for (size_t i = 0; i < lab->plan.count; i++)
        progress.total += lab->entries[i].job->status == JOB_OK;
    for (size_t i = 0; status == 0 && i < lab->plan.count; i++) {
        struct entry *entry = &lab->entries[i];

        if (entry->job->status != JOB_OK)
            continue;
        progress.next = entry->job;
        report(lab, &progress);
        status = sample_job(entry, error);
        if (status < 0)
            cool(entry);
        if (status < 0 && error->kind != ERROR_CANCELLED) {
            job_abandon(entry->job, error);
            status = 0;
        }
        entry_deliver(entry);
        progress.done += status == 0;
    }
    progress.next = NULL;
    report(lab, &progress);
    return status;
}

static int sample(struct exitlab *lab, uint64_t samples, struct error *error)
{
    if (samples > MAX_SAMPLES)
        return error_input(error, "more samples than the limit of %d were asked for", MAX_SAMPLES);
    if (!lab->warm)
        TRY(make_plan(lab, error));
    forget_results(lab);
    for (size_t i = 0; i < lab->plan.count; i++) {
        int status = renew(&lab->entries[i], samples, error);

        if (status < 0) {
            handle_clear(lab);
            return status;
        }
    }
    lab->warm = true;
    return sample_all(lab, error);
}

int exitlab_sample(struct exitlab *lab, uint64_t samples)
{
    TRY(handle_check(lab));
    return finish(lab, sample(lab, samples, &lab->error));
}
