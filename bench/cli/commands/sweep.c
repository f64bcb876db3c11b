/* exitlab sweep: probes over the cross product of some settings. */
#include <string.h>
#include <strings.h>

#include "bench/cli/experiment.h"
#include "bench/result/fields.h"

#define MAX_AXES 24
#define MAX_BUDGET_NS (86400 * NS_PER_S)
#define DEFAULT_BUDGET "60"

static const struct option_spec sweep_options[] = {
    {"vary", "KEY=VALUE", "one value of an option or a probe's parameter; repeat for each value",
     .repeats = true},
    {"against", "KEY", "compare along this key, within each combination of the others"},
    {"decide", "PCT", "add rounds until each change is shown, or shown to be under PCT"},
    {"budget", "SECONDS", "when --decide gives up", .fallback = DEFAULT_BUDGET},
    {"metric", "NAME", METRIC_HELP},
    {"seed", "N", "of the order of the runs (default 0)"},
    {"alpha", "RISK", ALPHA_HELP},
    {"min-effect", "PCT", MIN_EFFECT_HELP},
    {0},
};

/* The values of one key. */
struct axis {
    const char *key; /* ends at its '=' */
    size_t count;
};

struct grid {
    const struct arguments *arguments;
    const struct selection *selection;
    struct axis axes[MAX_AXES];
    size_t axis_count, points;
    const struct axis *against; /* NULL to compare every point with the first */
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

    if (!strchr(assignment, '='))
        return error_input(error, "--vary: '%.60s' is not KEY=VALUE, such as halt-poll=0",
                           assignment);
    if (strchr(assignment, ',') && (settings_assign(&alone, assignment, error) < 0 ||
                                    settings_check(&alone, grid->selection, error) < 0))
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
    const struct arguments *arguments = grid->arguments;
    double points = 1;

    for (size_t i = 0; i < arguments->option_count; i++)
        if (arguments->options[i].spec == &sweep_options[0])
            TRY(add_value(grid, &arguments->options[i], error));
    if (!grid->axis_count)
        return error_input(error, "nothing to vary; give --vary once for each value, as in "
                                  "--vary halt-poll=0 --vary halt-poll=200us");
    for (size_t i = 0; i < grid->axis_count; i++)
        points *= (double)grid->axes[i].count;
    if (points > MAX_POINTS)
        return error_input(error, "%.0f points is over the limit of %d for a sweep; vary less",
                           points, MAX_POINTS);
    grid->points = (size_t)points;
    return 0;
}

static const char *value_on_axis(const struct grid *grid, const struct axis *axis, size_t place)
{
    const struct given_option *given = grid->arguments->options;

    while (!is_on_axis(given, axis) || place--)
        given++;
    return given->value;
}

static int read_against(struct grid *grid, json_t **titles, struct error *error)
{
    const char *key = option_value(grid->arguments, "against", NULL);

    for (size_t i = 0; key && i < grid->axis_count; i++)
        if (!strncasecmp(grid->axes[i].key, phrase_of("%s=", key).text, strlen(key) + 1))
            grid->against = &grid->axes[i];
    if (!key)
        return 0;
    if (!grid->against || grid->against->count < 2)
        return error_input(
            error, "--against: '%.60s' is not a key to which --vary gives two or more values", key);
    *titles = json_array();
    for (size_t i = 0; i < grid->against->count; i++)
        if (!json_push(*titles, json_text(value_on_axis(grid, grid->against, i))))
            return error_no_memory(error);
    return 0;
}

static int read_decide(const struct arguments *arguments, struct experiment *experiment,
                       struct error *error)
{
    if (!option_given(arguments, "decide"))
        return option_given(arguments, "budget")
                   ? error_input(error, "--budget limits --decide PCT, which was not given")
                   : 0;
    if (option_given(arguments, "min-effect"))
        return error_input(error, "--decide PCT is the minimum effect too; leave out --min-effect");
    if (experiment->standard->min_effect == 0)
        return error_input(
            error, "--decide: no change can be shown to be under 0%%; give more, such as 2");
    TRY(parse_quantity("--budget", option_value(arguments, "budget", DEFAULT_BUDGET),
                       QUANTITY_SECONDS, 1, MAX_BUDGET_NS, &experiment->budget_ns, error));
    /* Runs differ more from each other than within themselves, so many short ones decide soonest.
     */
    return settings_add_defaults(&experiment->base, "time=3ms", error);
}

/* The key named last changes fastest. */
static int apply_point(const void *context, size_t index, struct settings *settings, json_t *tags,
                       struct error *error)
{
    const struct grid *grid = context;
    struct phrase label = {""}, row = {""};
    size_t stride = grid->points, column = 0;
    bool varies_time = false;

    for (size_t i = 0; i < grid->axis_count; i++) {
        const struct axis *axis = &grid->axes[i];

        stride /= axis->count;

        const char *assignment = value_on_axis(grid, axis, index / stride % axis->count);
        TRY(settings_require_one(settings, assignment, "--vary", error));
        if (!strncasecmp(assignment, "time=", strlen("time=")))
            varies_time = true;
        label = phrase_of("%s%s%s", label.text, i ? " " : "", assignment);
        if (axis == grid->against)
            column = index / stride % axis->count;
        else
            row = phrase_of("%s%s%s", row.text, *row.text ? " " : "", assignment);
    }
    if (varies_time && settings->samples)
        return error_input(error, "--vary time would change nothing, since the number of samples "
                                  "decides how long a run is; leave out --samples");
    if (grid->against &&
        !json_put(tags, "grid",
                  json_pack("{so so}", "row", json_text(row.text), "column", json_count(column))))
        return error_no_memory(error);
    return json_put(tags, "label", json_text(label.text)) ? 0 : error_no_memory(error);
}

static int sweep(const struct arguments *arguments, struct error *error)
{
    struct grid grid = {arguments};
    struct standard standard;
    struct experiment experiment = {
        .base = settings_default(), .context = &grid, .point = apply_point, .standard = &standard};

    grid.selection = &experiment.selection;
    TRY(read_selection(arguments, &experiment.selection, error));
    TRY(read_grid(&grid, error));
    TRY(read_standard(arguments, &standard, error));
    TRY(read_decide(arguments, &experiment, error));
    TRY(read_settings(arguments, &experiment.base, error));
    experiment.points = grid.points;

    int status = read_against(&grid, &experiment.against, error);
    if (status == 0)
        status = run_experiment(arguments, &experiment, error);
    json_decref(experiment.against);
    return status;
}

const struct command sweep_command = {
    .name = "sweep",
    .operands = "PROBE... --vary KEY=VALUE...",
    .summary = "measure probes under several settings, interleaved, and compare them",
    .details = "Examples:\n"
               "  exitlab sweep hlt.wake --vary halt-poll=0 --vary halt-poll=200us\n"
               "  exitlab sweep ipi --vary smp={2x1x1,1x2x1,1x1x2} --vary pin={spread,none}\n"
               "  exitlab sweep exit.mmio --vary delay=0 --vary delay=100ns --decide 2\n"
               "  exitlab sweep hlt.wake --vary=idle={20us,1ms} --vary=halt-poll={0,200us} "
               "--against halt-poll\n",
    .options = {sweep_options, setting_options, output_options, device_options},
    .run = sweep,
};
