#include "bench/cli/settings.h"

#include <stdlib.h>
#include <string.h>

#include "bench/command/parcel.h"
#include "bench/report/parts.h"
#include "bench/teach/notes.h"
#include "bench/watch/names.h"

const struct option_spec device_options[] = {
    {"device", "PATH", "the KVM device", .fallback = KVM_DEFAULT_DEVICE},
    {0},
};

const struct option_spec output_options[] = {
    {"format", "FORMAT", "table (default), json, csv, markdown, mail, ministat or prometheus"},
    {"output", "FILE", "write there when complete; the extension can choose the format", 'o'},
    {"ticks", NULL, "show times in counter ticks"},
    {"verbose", NULL, "show all evidence and every exit record in the table", 'v'},
    {0},
};

const struct option_spec verdict_options[] = {
    {"metric", "NAME",
     "p50, p99, mean, exits, cpu, work or score (default: score, if any; work, if VMs share CPUs; "
     "else p50)"},
    {"alpha", "RISK", "of any false alarm among all the comparisons (default 0.05)"},
    {"min-effect", "PCT", "the least change that is called one (default 5)"},
    {0},
};

static int read_setting(const struct given_option *given, struct settings *settings,
                        struct error *error)
{
    const struct settings before = *settings;

    TRY(settings_set(settings, given->spec->name, given->value, error));
    /* The lists of several --disable-exits add up, until one says "none". */
    if (settings->disabled_exits && settings_given(&before, "disable-exits"))
        settings->disabled_exits |= before.disabled_exits;
    for (const struct assignment *old = before.assignments;
         old < before.assignments + before.assignment_count; old++)
        if (old->given && strcmp(old->value, settings_parameter(settings, old->key)) != 0)
            fprintf(stderr, "exitlab: warning: --set %s=%s is not used: --set %s comes after it\n",
                    old->key, old->value, given->value);
    return 0;
}

int read_settings(const struct invocation *call, struct settings *settings, struct error *error)
{
    settings->command = call->command;
    settings->describe_excess = describe_excess;
    /* Every run is a boot. Five still decide among six comparisons. */
    if (call->command && settings->runs == DEFAULT_RUNS)
        TRY(settings_add_defaults(settings, "runs=5", error));
    for (size_t i = 0; i < call->option_count; i++)
        for (const struct option_spec *spec = setting_options; spec->name; spec++)
            if (call->options[i].spec == spec)
                TRY(read_setting(&call->options[i], settings, error));
    return 0;
}

int read_selection(const struct invocation *call, struct selection *selection, struct error *error)
{
    selection->count = 0;
    for (size_t i = 0; i < call->word_count; i++)
        TRY(catalogue_select(selection, call->words[i], error));
    if (call->command && !call->word_count)
        return catalogue_select(selection, "linux.exec", error);
    if (call->command &&
        (selection->count > 1 || selection->choices->probe != catalogue_find("linux.exec")))
        return error_input(error, "-- COMMAND is measured alone; leave out '%.60s'",
                           call->words[0]);
    return call->word_count ? 0 : catalogue_select(selection, NULL, error);
}

/* Leaves *value alone if the option was not given. A percentage may end in its sign. */
static int read_real(const struct invocation *call, const char *name, bool is_percent,
                     double *value, struct error *error)
{
    const char *text = option_value(call, name, NULL);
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

int read_compare_options(const struct invocation *call, struct compare_options *judging,
                         struct error *error)
{
    const char *names[COMPARE_METRICS] = {0};

    for (size_t i = COMPARE_P50; i < COMPARE_METRICS; i++)
        names[i - COMPARE_P50] = metric_kinds[i].name;
    TRY(option_choice(call, "metric", names, error));
    *judging = DEFAULT_COMPARE_OPTIONS;
    judging->metric = metric_named(option_value(call, "metric", ""));
    judging->design = option_given(call, "decide") ? DESIGN_ROUNDS : DESIGN_RUNS;
    judging->ticks = option_given(call, "ticks");
    TRY(read_real(call, "alpha", false, &judging->alpha, error));
    TRY(read_real(call, "min-effect", true, &judging->min_effect, error));
    TRY(read_real(call, "decide", true, &judging->min_effect, error));
    return read_real(call, "fail-above", true, &judging->fail_above, error);
}

/* Any option's value may name a file: whole, behind "KEY=" or '@', or before ":GUESTPATH". */
static int check_inputs(const struct invocation *call, struct error *error)
{
    for (const struct given_option *given = call->options;
         given < call->options + call->option_count; given++) {
        const char *value =
            strchr(given->value, '=') ? strchr(given->value, '=') + 1 : given->value;
        struct phrase source = phrase_of("%.*s", (int)strcspn(given->value, ":"), given->value);
        const char *paths[] = {given->value, value + (*value == '@'), source.text};

        if (given->spec->value && strcmp(given->spec->name, "output") != 0 &&
            strcmp(given->spec->name, "format") != 0)
            TRY(output_check_inputs(call->path, paths, COUNT_OF(paths), error));
    }
    for (size_t i = 0; call->command && call->command[i]; i++) {
        struct phrase found = phrase_of("%s", call->command[i]);

        if (!i && !strchr(found.text, '/'))
            find_program(call->command[i], getenv("PATH") ?: "", found.text, sizeof(found.text));
        TRY(output_check_inputs(call->path, (const char *[]){found.text}, 1, error));
    }
    return 0;
}

int check_output(struct invocation *call, struct error *error)
{
    TRY(format_find(option_value(call, "format", NULL), call->path, &call->format, error));
    if (option_given(call, "ticks") && call->format->write == write_prometheus)
        return error_input(error, "Prometheus has its times in seconds; leave out --ticks");
    TRY(check_inputs(call, error));
    return output_check(call->path, error);
}

int read_probes_or_exits(const struct invocation *call, struct selection *selection,
                         struct error *error)
{
    selection->count = 0;
    for (size_t i = 0; i < call->word_count; i++) {
        int status = catalogue_select(selection, call->words[i], error);
        const char *probe;

        for (size_t p = 0; (probe = probe_for_exit(call->words[i], (struct detail){0}, p)); p++)
            status = catalogue_select(selection, probe, error);
        TRY(status);
    }
    return 0;
}
