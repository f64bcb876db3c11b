#include "bench/cli/experiment.h"

#define MAX_SEED (1ULL << 53) /* what every reader of JSON holds exactly */

/* Needs no KVM. */
static int check_point(const struct experiment *experiment, size_t index, struct error *error)
{
    struct settings settings = experiment->base;
    json_t *tags = json_object();

    json_push(experiment->tags, tags);
    TRY(experiment->point(experiment->context, index, &settings, tags, error));
    return settings_check(&settings, &experiment->selection, error);
}

static int add_job(struct plan *plan, const struct experiment *experiment,
                   const struct choice *choice, size_t index, struct error *error)
{
    struct settings settings = experiment->base;
    json_t *tags = json_array_get(experiment->tags, index);

    TRY(experiment->point(experiment->context, index, &settings, tags, error));

    int status = plan_add_one(plan, choice, &settings, error);
    return status < 0 && error->kind == ERROR_INPUT
               ? error_prefix(error, "at %s", json_text_at(tags, "label"))
               : status;
}

int plan_experiment(struct invocation *call, struct experiment *experiment, struct error *error)
{
    const struct selection *selection = &experiment->selection;

    if (experiment->points * selection->count > MAX_JOBS)
        return error_input(error,
                           "%zu probes at %zu points is over the limit of %d results; select "
                           "fewer probes",
                           selection->count, experiment->points, MAX_JOBS);
    TRY(parse_quantity("--seed", option_value(call, "seed", "0"), QUANTITY_COUNT, 0, MAX_SEED,
                       &call->plan.seed, error));
    experiment->tags = keep(call, json_array());
    for (size_t i = 0; i < experiment->points; i++)
        TRY(check_point(experiment, i, error));
    TRY(check_output(call, error));
    TRY(open_host(call, (struct host_options){0}, error));
    for (size_t probe = 0; probe < selection->count; probe++)
        for (size_t i = 0; i < experiment->points; i++)
            TRY(add_job(&call->plan, experiment, &selection->choices[probe], i, error));
    return 0;
}

int measure_experiment(struct invocation *call, const struct experiment *experiment,
                       struct error *error)
{
    TRY(measure_plan(call, error));
    each_item(json_at(call->document, "results"), i, result)
        json_object_update(result, json_array_get(experiment->tags, i % experiment->points));
    json_put(call->document, "seed", json_count(call->plan.seed));
    return 0;
}
