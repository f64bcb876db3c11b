#include "bench/cli/experiment.h"

#include <stdlib.h>
#include <string.h>

#include "bench/result/comparisons.h"
#include "bench/util/parse.h"
#include "vmm/clock.h"

#define MAX_SEED (1ULL << 53) /* what every reader of JSON holds exactly */
#define LEAST_ADDED_ROUNDS 4
#define LOOKS_PER_DOUBLING 8 /* each look builds the whole document */

/* Leaves *value alone if the option was not given. A percentage may end in its sign. */
static int read_real(const struct arguments *arguments, const char *name, bool is_percent,
                     double *value, struct error *error)
{
    const char *text = option_value(arguments, name, NULL);
    char *end;

    if (!text)
        return 0;
    *value = strtod(text, &end);
    if (end != text && !end[is_percent && *end == '%'] && isfinite(*value) &&
        (is_percent ? *value >= 0 : *value > 0 && *value < 1))
        return 0;
    return error_input(error, "--%s: '%.40s' is not %s", name, text,
                       is_percent ? "a percentage of 0 or more, such as 5 or 2.5"
                                  : "a number between 0 and 1, such as 0.05");
}

int read_standard(const struct arguments *arguments, struct standard *standard, struct error *error)
{
    int metric = parse_choice("--metric", option_value(arguments, "metric", "p50"),
                              compare_metric_names, error);

    TRY(metric);
    *standard = DEFAULT_STANDARD;
    standard->metric = (enum compare_metric)metric;
    standard->design = option_given(arguments, "decide") ? DESIGN_ROUNDS : DESIGN_RUNS;
    TRY(read_real(arguments, "alpha", false, &standard->alpha, error));
    TRY(read_real(arguments, "min-effect", true, &standard->min_effect, error));
    TRY(read_real(arguments, "decide", true, &standard->min_effect, error));
    return read_real(arguments, "fail-above", true, &standard->fail_above, error);
}

/* Needs no KVM. Fills `tags` with an object for each point. */
static int check_points(const struct experiment *experiment, json_t *tags, struct error *error)
{
    for (size_t i = 0; i < experiment->points; i++) {
        struct settings settings = experiment->base;

        if (!json_push(tags, json_object()))
            return error_no_memory(error);
        TRY(experiment->point(experiment->context, i, &settings, json_array_get(tags, i), error));
        TRY(settings_check(&settings, &experiment->selection, error));
    }
    return 0;
}

/* Probe by probe, so that the results to be compared stand together. */
static int add_jobs(const struct experiment *experiment, const json_t *tags, struct plan *plan,
                    struct error *error)
{
    for (size_t probe = 0; probe < experiment->selection.count; probe++) {
        for (size_t i = 0; i < experiment->points; i++) {
            struct settings settings = experiment->base;
            json_t *own = json_array_get(tags, i);

            TRY(experiment->point(experiment->context, i, &settings, own, error));
            if (plan_add_one(plan, &experiment->selection.choices[probe], &settings, error) < 0)
                return error->kind == ERROR_INPUT
                           ? error_prefix(error, "at %s", json_text_at(own, "label"))
                           : error->code;
        }
    }
    return 0;
}

static int annotate(const struct experiment *experiment, const json_t *tags, uint64_t seed,
                    json_t *document, struct error *error)
{
    each_item(json_object_get(document, "results"), index, result)
        if (json_object_update(result, json_array_get(tags, index % json_array_size(tags))))
            return error_no_memory(error);
    if (!json_put(document, "seed", json_count(seed)) ||
        (experiment->against && json_object_set(document, "against", experiment->against)))
        return error_no_memory(error);
    return experiment->standard ? compare_points(document, experiment->standard, error) : 0;
}

/*
 * Asks for more rounds of each probe that has a comparison which they could decide. All points of
 * a probe go on together, so that their runs stay paired. Returns how many measurements go on.
 */
static int add_rounds(struct plan *plan, const json_t *document, uint64_t spent_ns,
                      uint64_t budget_ns, struct error *error)
{
    json_t *undecided = json_object();
    bool complete = undecided;
    int going_on = 0;

    each_item(json_at(document, "comparisons"), i, one)
        if (text_is(one, "doubt", "noise"))
            complete = complete && json_put(undecided, json_text_at(one, "probe"), json_true());
    for (size_t i = 0; i < plan->count && spent_ns < budget_ns; i++) {
        struct measurement *measurement = plan->measurements[i];
        uint64_t done = measurement->run_count;
        double affordable = ceil((double)done * (double)(budget_ns - spent_ns) / (double)spent_ns);
        double more =
            fmin(affordable, (double)max_u64(LEAST_ADDED_ROUNDS, done / LOOKS_PER_DOUBLING));

        if (measurement->status != RESULT_OK ||
            !json_object_get(undecided, measurement->job.probe->name))
            continue;
        measurement->runs_wanted = min_u64(done + (uint64_t)more, MAX_RUNS);
        going_on += measurement->runs_wanted > done;
    }
    json_decref(undecided);
    return complete ? going_on : error_no_memory(error);
}

static int measure(const struct arguments *arguments, const struct experiment *experiment,
                   const json_t *tags, struct plan *plan, struct error *error)
{
    uint64_t started_ns = monotonic_ns();

    TRY(add_jobs(experiment, tags, plan, error));
    for (;;) {
        json_t *document;

        TRY(run_plan(plan, error));
        TRY(plan_document(plan, arguments->line, &document, error));

        int status = annotate(experiment, tags, plan->seed, document, error);
        if (status == 0 && !host_cancelled(plan->host))
            status = add_rounds(plan, document, monotonic_ns() - started_ns, experiment->budget_ns,
                                error);
        if (status == 0)
            return deliver_results(arguments, plan, document, error);
        json_decref(document);
        TRY(status);
    }
}

static int check_and_measure(const struct arguments *arguments, const struct experiment *experiment,
                             json_t *tags, struct error *error)
{
    struct host host;
    struct plan plan = {&host, timeline_attach};

    if (experiment->points * experiment->selection.count > MAX_JOBS)
        return error_input(error,
                           "%zu probes at %zu points is over the limit of %d results; select "
                           "fewer probes",
                           experiment->selection.count, experiment->points, MAX_JOBS);
    TRY(parse_quantity("--seed", option_value(arguments, "seed", "0"), QUANTITY_COUNT, 0, MAX_SEED,
                       &plan.seed, error));
    TRY(check_points(experiment, tags, error));
    TRY(check_output(arguments, error));
    TRY(open_host(arguments, NULL, &host, error));

    int status = measure(arguments, experiment, tags, &plan, error);
    plan_free(&plan);
    close_host(&host);
    return status;
}

int run_experiment(const struct arguments *arguments, const struct experiment *experiment,
                   struct error *error)
{
    json_t *tags = json_array();
    int status = check_and_measure(arguments, experiment, tags, error);

    json_decref(tags);
    return status;
}
