#include "bench/measure/plan.h"

#include <stdlib.h>

#include "bench/measure/crowd.h"
#include "bench/measure/result.h"
#include "bench/measure/session.h"
#include "bench/stats/random.h"
#include "bench/trace/timeline.h"

int plan_add(struct plan *plan, const struct selection *selection, const struct settings *settings,
             struct error *error)
{
    if (plan->count + selection->count > MAX_JOBS)
        return error_input(error,
                           "more results than the limit of %d were asked for; select fewer probes",
                           MAX_JOBS);

    struct job **jobs =
        reallocarray(plan->jobs, plan->count + selection->count + 1, sizeof(struct job *));
    if (!jobs)
        return error_no_memory(error);
    plan->jobs = jobs;
    for (size_t i = 0; i < selection->count; i++) {
        struct job *job = malloc(sizeof(*job));

        if (!job)
            return error_no_memory(error);

        int status = job_init(job, plan->host, &selection->choices[i], settings, error);
        if (status == 0 && job->status == JOB_OK)
            status = timeline_attach(job, error);
        if (status < 0) {
            job_free(job);
            free(job);
            return status;
        }
        plan->jobs[plan->count++] = job;
    }
    return 0;
}

int plan_add_named(struct plan *plan, const char *pattern, const struct settings *settings,
                   struct error *error)
{
    struct selection selection = {0};

    TRY(catalogue_select(&selection, pattern, error));
    return plan_add(plan, &selection, settings, error);
}

static uint64_t runs_left(const struct job *job)
{
    uint64_t done = json_array_size(job->findings.runs);

    return job->status == JOB_OK ? job->settings.runs - min_u64(done, job->settings.runs) : 0;
}

static int run_alone(struct job *job, struct error *error)
{
    struct session *session = NULL;
    int status = session_open(job, &session, error);

    if (status == 0)
        status = session_run(session, error);
    session_close(session);
    return status;
}

static int run_once(struct job *job, struct error *error)
{
    if (host_cancelled(job->host))
        return error_interrupted(error);

    int status = job->vms ? crowd_run(job, error) : run_alone(job, error);
    if (status < 0 && error->kind != ERROR_CANCELLED) {
        job_abandon(job, error);
        return 0;
    }
    return status;
}

static void report(const struct plan *plan, struct progress *progress, const struct job *next)
{
    progress->next = next;
    if (plan->report)
        plan->report(plan->context, progress);
}

static int run_round(struct plan *plan, const size_t *order, struct progress *progress,
                     struct error *error)
{
    for (size_t i = 0; i < plan->count; i++) {
        struct job *job = plan->jobs[order[i]];
        uint64_t left = runs_left(job);

        if (!left)
            continue;
        report(plan, progress, job);
        TRY(run_once(job, error));
        progress->done += left - runs_left(job);
    }
    return 0;
}

/* The first round keeps the order given, so that an early interruption keeps what was named first.
 */
int plan_run(struct plan *plan, struct error *error)
{
    size_t *order = calloc(plan->count + 1, sizeof(*order));
    struct random random = {plan->seed};
    struct progress progress = {0};
    int status = 0;

    if (!order)
        return error_no_memory(error);
    for (size_t i = 0; i < plan->count; i++) {
        order[i] = i;
        progress.total += runs_left(plan->jobs[i]);
    }
    while (status == 0 && progress.done < progress.total) {
        status = run_round(plan, order, &progress, error);
        random_shuffle(&random, order, plan->count);
    }
    report(plan, &progress, NULL);
    free(order);
    return status;
}

int plan_results(const struct plan *plan, char *const *command, json_t **document,
                 struct error *error)
{
    json_t *made = result_document(plan->host, command);
    bool complete = true;

    for (size_t i = 0; complete && i < plan->count; i++)
        complete = json_push(json_object_get(made, "results"), job_result(plan->jobs[i]));
    *document = json_finish(made, complete);
    return *document ? 0 : error_no_memory(error);
}

void plan_free(struct plan *plan)
{
    for (size_t i = 0; i < plan->count; i++) {
        job_free(plan->jobs[i]);
        free(plan->jobs[i]);
    }
    free(plan->jobs);
    plan->jobs = NULL;
    plan->count = 0;
}
