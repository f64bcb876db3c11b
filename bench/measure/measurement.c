#include "bench/measure/measurement.h"

#include <stdlib.h>

#include "bench/measure/configure.h"

int measurement_create(struct host *host, const struct choice *choice,
                       const struct settings *settings, struct measurement **created,
                       struct error *error)
{
    struct measurement *made = calloc(1, sizeof(*made));

    if (!made)
        return error_no_memory(error);

    int status = job_configure(&made->job, host, choice, settings, error);
    if (status == 0 && !(made->statistics = statistics_new(made->job.busy)))
        status = error_no_memory(error);
    if (status < 0 && error->kind != ERROR_UNSUPPORTED) {
        measurement_destroy(made);
        return status;
    }
    if (status < 0)
        measurement_abandon(made, error);
    made->runs_wanted = made->job.settings.runs;
    made->samples = made->job.settings.samples;
    made->repeat = made->job.repeat;
    *created = made;
    return 0;
}

void measurement_destroy(struct measurement *measurement)
{
    if (!measurement)
        return;
    measurement_close_vm(measurement);
    measurement_reset(measurement);
    for (struct observer *each = measurement->observers, *next; each; each = next) {
        next = each->next;
        if (each->release)
            each->release(each->context);
    }
    statistics_free(measurement->statistics);
    job_free(&measurement->job);
    free(measurement->runs);
    free(measurement);
}

void measurement_observe(struct measurement *measurement, struct observer *observer)
{
    struct observer **end = &measurement->observers;

    while (*end)
        end = &(*end)->next;
    *end = observer;
}

void measurement_reset(struct measurement *measurement)
{
    if (measurement->status == RESULT_FAILED)
        measurement->status = RESULT_OK;
    if (measurement->statistics)
        statistics_clear(measurement->statistics);
    while (measurement->run_count)
        free(measurement->runs[--measurement->run_count].vms);
    for (const struct observer *each = measurement->observers; each; each = each->next)
        if (each->reset)
            each->reset(each->context);
}

void measurement_close_vm(struct measurement *measurement)
{
    run_close(measurement->warm, &measurement->fault);
    measurement->warm = NULL;
}

void measurement_abandon(struct measurement *measurement, const struct error *error)
{
    measurement->status = error->kind == ERROR_UNSUPPORTED ? RESULT_SKIPPED : RESULT_FAILED;
    measurement->reason = *error;
}
