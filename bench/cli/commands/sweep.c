/* exitlab sweep: probes over the cross product of some settings. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "bench/cli/experiment.h"
#include "bench/compare/comparisons.h"
#include "bench/document/allocate.h"
#include "bench/measure/group.h"
#include "vmm/clock.h"

#define MAX_POINTS 10000

#define MAX_AXES 24
#define MAX_BUDGET_NS (86400 * NS_PER_S)
#define DEFAULT_BUDGET "60"
#define LEAST_ADDED_ROUNDS 4
#define LOOKS_PER_DOUBLING 8 /* each look builds the whole document */

static const struct option_spec sweep_options[] = {
    {"vary", "KEY=VALUE", "one value of an option or a probe's parameter; repeat for each value",
     .repeats = true},
    {"against", "KEY", "compare along this key, within each combination of the others"},
    {"decide", "PCT", "add rounds until each change is shown, or shown to be under PCT"},
    {"budget", "SECONDS", "when --decide gives up", .fallback = DEFAULT_BUDGET},
    {"seed", "N", "of the order of the runs (default 0)"},
    {0},
};

/* The values of one key. */
struct axis {
    const char *key; /* ends at its '=' */
    size_t count;
};

struct grid {
    const struct invocation *call;
    struct experiment experiment;
    struct axis axes[MAX_AXES];
    size_t axis_count;
    const struct axis *against; /* NULL to compare every point with the first */
    struct compare_options judging;
    uint64_t budget_ns; /* how long to go on adding rounds; zero without --decide */
};

static bool is_on_axis(const struct given_option *given, const struct axis *axis)
{
    return given->spec == &sweep_options[0] &&
           !strncasecmp(given->value, axis->key, strcspn(axis->key, "=") + 1);
}

/* A value may hold commas, so a list of values shows only by failing to be one. */
static int check_value(const struct grid *grid, const char *assignment, struct error *error)
{
    struct settings alone = settings_default();

    alone.command = grid->call->command;
    if (!strchr(assignment, '='))
        return error_input(error, "--vary: '%.60s' is not KEY=VALUE, such as halt-poll=0",
                           assignment);
    if (strchr(assignment, ',') && (settings_assign(&alone, assignment, error) < 0 ||
                                    settings_check(&alone, &grid->experiment.selection, error) < 0))
        return error_prefix(error, "--vary takes one value at a time, and '%.60s' is not one",
                            assignment);
    return 0;
}

static int add_value(struct grid *grid, const struct given_option *given, struct error *error)
{
    size_t axis = 0;

    TRY(check_value(grid, given->value, error));
    while (axis < grid->axis_count && !is_on_axis(given, &grid->axes[axis]))
        axis++;
    if (axis == MAX_AXES)
        return error_input(error, "--vary: more keys than the limit of %d", MAX_AXES);
    if (axis == grid->axis_count)
        grid->axes[grid->axis_count++].key = given->value;
    grid->axes[axis].count++;
    return 0;
}

static int read_grid(struct grid *grid, struct error *error)
{
    const struct invocation *call = grid->call;
    double points = 1;

    for (size_t i = 0; i < call->option_count; i++)
        if (call->options[i].spec == &sweep_options[0])
            TRY(add_value(grid, &call->options[i], error));
    if (!grid->axis_count)
        return error_input(error, "nothing to vary; give --vary once for each value, as in "
                                  "--vary halt-poll=0 --vary halt-poll=200us");
    for (size_t i = 0; i < grid->axis_count; i++)
        points *= (double)grid->axes[i].count;
    if (points > MAX_POINTS)
        return error_input(error, "%.0f points is over the limit of %d for a sweep; vary less",
                           points, MAX_POINTS);
    grid->experiment.points = (size_t)points;
    return 0;
}

static const char *value_on_axis(const struct grid *grid, const struct axis *axis, size_t place)
{
    const struct given_option *given = grid->call->options;

    while (!is_on_axis(given, axis) || place--)
        given++;
    return given->value;
}

static int read_against(struct grid *grid, struct error *error)
{
    const char *key = option_value(grid->call, "against", NULL);

    for (size_t i = 0; key && i < grid->axis_count; i++)
        if (!strncasecmp(grid->axes[i].key, phrase_of("%s=", key).text, strlen(key) + 1))
            grid->against = &grid->axes[i];
    if (key && (!grid->against || grid->against->count < 2))
        return error_input(
            error, "--against: '%.60s' is not a key to which --vary gives two or more values", key);
    return 0;
}

static int read_decide(struct grid *grid, struct error *error)
{
    const struct invocation *call = grid->call;

    if (!option_given(call, "decide"))
        return option_given(call, "budget")
                   ? error_input(error, "--budget limits --decide PCT, which was not given")
                   : 0;
    if (option_given(call, "min-effect"))
        return error_input(error, "--decide PCT is the minimum effect too; leave out --min-effect");
    if (grid->judging.min_effect == 0)
        return error_input(
            error, "--decide: no change can be shown to be under 0%%; give more, such as 2");
    TRY(parse_quantity("--budget", option_value(call, "budget", DEFAULT_BUDGET), QUANTITY_SECONDS,
                       1, MAX_BUDGET_NS, &grid->budget_ns, error));
    /* Runs differ more from each other than within, so many short ones decide soonest. */
    return settings_add_defaults(&grid->experiment.base, "time=3ms", error);
}

/* The key named last changes fastest. */
static int apply_point(const void *context, size_t index, struct settings *settings, json_t *tags,
                       struct error *error)
{
    const struct grid *grid = context;
    struct phrase label = {""}, row = {""};
    size_t stride = grid->experiment.points, column = 0;
    json_t *point = temporary(json_object());
    bool varies_time = false;

    for (size_t i = 0; i < grid->axis_count; i++) {
        const struct axis *axis = &grid->axes[i];

        stride /= axis->count;

        const char *assignment = value_on_axis(grid, axis, index / stride % axis->count);
        TRY(settings_require_one(settings, assignment, "--vary", error));
        if (!strncasecmp(assignment, "time=", strlen("time=")))
            varies_time = true;
        json_put(point, phrase_of("%.*s", (int)strcspn(assignment, "="), assignment).text,
                 json_text(strchr(assignment, '=') + 1));
        label = phrase_of("%s%s%s", label.text, i ? " " : "", assignment);
        if (axis == grid->against)
            column = index / stride % axis->count;
        else
            row = phrase_of("%s%s%s", row.text, *row.text ? " " : "", assignment);
    }
    if (varies_time && settings->samples)
        return error_input(error, "--vary time would change nothing, since the number of samples "
                                  "decides how long a run is; leave out --samples");
    if (grid->against)
        json_put(tags, "grid",
                 json_pack("{so so}", "row", json_text(row.text), "column", json_count(column)));
    json_put(tags, "label", json_text(label.text));
    json_object_set(tags, "point", point);
    return 0;
}

static void judge_points(const struct grid *grid, json_t *document)
{
    for (size_t i = 0; grid->against && i < grid->against->count; i++)
        group_add(document, "against", temporary(json_text(value_on_axis(grid, grid->against, i))));
    compare_points(document, &grid->judging);
}

static bool is_undecided(const json_t *document, const char *probe)
{
    each_item(json_at(document, "comparisons"), i, one)
        if (text_is(one, "doubt", "noise") && text_is(one, "probe", probe))
            return true;
    return false;
}

/*
 * Asks for more rounds of each probe that has a comparison which they could decide. All points of
 * a probe go on together, so that their runs stay paired. Returns whether any does.
 */
static bool add_rounds(const struct grid *grid, uint64_t spent_ns)
{
    const struct plan *plan = &grid->call->plan;
    bool undecided = false, going_on = false;

    for (size_t i = 0; i < plan->count && spent_ns < grid->budget_ns; i++) {
        struct measurement *measurement = plan->measurements[i];
        uint64_t done = measurement->run_count;
        double affordable =
            ceil((double)done * (double)(grid->budget_ns - spent_ns) / (double)spent_ns);
        double more =
            fmin(affordable, (double)max_u64(LEAST_ADDED_ROUNDS, done / LOOKS_PER_DOUBLING));

        if (i % grid->experiment.points == 0)
            undecided = is_undecided(grid->call->document, measurement->job.probe->name);
        if (!undecided || measurement->status != RESULT_OK)
            continue;
        measurement->runs_wanted = min_u64(done + (uint64_t)more, MAX_RUNS);
        going_on |= measurement->runs_wanted > done;
    }
    return going_on;
}

static int sweep(struct invocation *call, struct error *error)
{
    struct grid *grid = call->memory = allocate(1, sizeof(*grid));
    uint64_t started_ns = monotonic_ns();

    grid->call = call;
    grid->experiment.base = settings_default();
    grid->experiment.context = grid;
    grid->experiment.point = apply_point;
    TRY(read_selection(call, &grid->experiment.selection, error));
    TRY(read_grid(grid, error));
    TRY(read_compare_options(call, &grid->judging, error));
    TRY(read_decide(grid, error));
    TRY(read_settings(call, &grid->experiment.base, error));
    TRY(read_against(grid, error));
    TRY(plan_experiment(call, &grid->experiment, error));
    for (size_t i = 0; i < call->plan.count; i += grid->experiment.points)
        measurements_share_repeat(&call->plan.measurements[i], grid->experiment.points);
    do {
        TRY(measure_experiment(call, &grid->experiment, error));
        judge_points(grid, call->document);
    } while (!host_cancelled(&call->host) && add_rounds(grid, monotonic_ns() - started_ns));
    return deliver_results(call, error);
}

const struct command sweep_command = {
    .name = "sweep",
    .operands = "--vary KEY=VALUE... PROBE... | -- COMMAND [ARG]...",
    .takes_command = true,
    .purpose = FOR_MEASURING,
    .summary = "measure probes under several settings, interleaved, and compare them",
    .details = "Examples:\n"
               "  exitlab sweep hlt.wake --vary halt-poll=0 --vary halt-poll=200us\n"
               "  exitlab sweep ipi --vary=smp={2x1x1,1x2x1,1x1x2} --vary=pin={spread,none}\n"
               "  exitlab sweep exit.mmio --vary delay=0 --vary delay=100ns --decide 2\n"
               "  exitlab sweep hlt.wake --vary=idle={20us,1ms} --vary=halt-poll={0,200us} "
               "--against halt-poll\n"
               "  exitlab sweep --vary=smp={4x1x1,1x2x2} --cost 'Time: ([0-9.]+)' -- hackbench -g "
               "2 -l 200\n",
    .options = {sweep_options, verdict_options, setting_options, output_options, device_options},
    .everyday = "vary decide smp runs set format output",
    .run = sweep,
};
