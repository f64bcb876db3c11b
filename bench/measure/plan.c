#include "bench/measure/plan.h"

#include <stdlib.h>

#include "bench/measure/group.h"
#include "bench/stats/random.h"

int plan_add_one(struct plan *plan, const struct choice *choice, const struct settings *settings,
                 struct error *error)
{
    if (plan->count == MAX_JOBS)
        return error_input(error,
                           "more results than the limit of %d were asked for; select fewer probes",
                           MAX_JOBS);

    struct measurement **list =
        reallocarray(plan->measurements, plan->count + 1, sizeof(struct measurement *));
    if (!list)
        return error_no_memory(error);
    plan->measurements = list;
    TRY(measurement_create(plan->host, choice, settings, &list[plan->count], error));

    struct measurement *added = list[plan->count++];
    return added->status == RESULT_OK ? plan->attach(added, error) : 0;
}

int plan_add(struct plan *plan, const struct selection *selection, const struct settings *settings,
             struct error *error)
{
    for (size_t i = 0; i < selection->count; i++)
        TRY(plan_add_one(plan, &selection->choices[i], settings, error));
    return 0;
}

static uint64_t runs_left(const struct measurement *measurement)
{
    uint64_t wanted = measurement->status == RESULT_OK ? measurement->runs_wanted : 0;

    return wanted - min_u64(measurement->run_count, wanted);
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
        struct measurement *measurement = plan->measurements[order[i]];
        uint64_t left = runs_left(measurement);

        if (!left)
            continue;
        report(plan, progress, &measurement->job);

        int status =
            host_cancelled(plan->host) ? error_interrupted(error) : group_run(measurement, error);
        if (status < 0 && error->kind == ERROR_CANCELLED)
            return status;
        if (status < 0)
            measurement_abandon(measurement, error);
        progress->done += left - runs_left(measurement);
    }
    return 0;
}

/* The first round keeps the order given, so that an early interruption keeps what came first. */
int plan_run(struct plan *plan, struct error *error)
{
    size_t *order = calloc(plan->count + 1, sizeof(*order));
    struct progress progress = {0};
    size_t earlier = 0;
    int status = 0;

    if (!order)
        return error_no_memory(error);
    for (size_t i = 0; i < plan->count; i++) {
        order[i] = i;
        progress.total += runs_left(plan->measurements[i]);
        earlier += plan->measurements[i]->run_count;
    }

    struct random random = {plan->seed + earlier};
    for (bool first = !earlier; status == 0 && progress.done < progress.total; first = false) {
        if (!first)
            random_shuffle(&random, order, plan->count);
        status = run_round(plan, order, &progress, error);
    }
    report(plan, &progress, NULL);
    free(order);
    return status;
}

void plan_free(struct plan *plan)
{
    while (plan->count)
        measurement_destroy(plan->measurements[--plan->count]);
    free(plan->measurements);
    plan->measurements = NULL;
}
