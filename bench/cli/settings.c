#include "bench/cli/settings.h"

#include <string.h>

#include "bench/report/output.h"

const struct option_spec device_options[] = {
    {"device", "PATH", "the KVM device", .fallback = KVM_DEFAULT_DEVICE},
    {0},
};

const struct option_spec output_options[] = {
    {"format", "FORMAT", "table (default), json, csv, markdown, mail, ministat or prometheus"},
    {"output", "FILE", "write there when complete; the extension can choose the format", 'o'},
    {"ticks", NULL, "show the table in counter ticks"},
    {"verbose", NULL, "show all evidence and every exit record in the table", 'v'},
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

int read_settings(const struct arguments *arguments, struct settings *settings, struct error *error)
{
    for (size_t i = 0; i < arguments->option_count; i++)
        for (const struct option_spec *spec = setting_options; spec->name; spec++)
            if (arguments->options[i].spec == spec)
                TRY(read_setting(&arguments->options[i], settings, error));
    return 0;
}

int read_selection(const struct arguments *arguments, struct selection *selection,
                   struct error *error)
{
    selection->count = 0;
    for (size_t i = 0; i < arguments->word_count; i++)
        TRY(catalogue_select(selection, arguments->words[i], error));
    return arguments->word_count ? 0 : catalogue_select(selection, NULL, error);
}

int read_format(const struct arguments *arguments, const struct format **format,
                struct error *error)
{
    return format_find(option_value(arguments, "format", NULL),
                       option_value(arguments, "output", NULL), format, error);
}

int check_output(const struct arguments *arguments, struct error *error)
{
    const struct format *format;

    TRY(read_format(arguments, &format, error));
    return output_check(option_value(arguments, "output", NULL), error);
}
