#include "bench/probes/catalogue.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "bench/measure/command.h"
#include "bench/util/parse.h"

#define ENTRY(family) extern const struct probe family##_probes[];
#include "families.def"
#undef ENTRY

#define ENTRY(family) family##_probes,
static const struct probe *const tables[] = {
#include "families.def"
    arch_probes,
};

static bool matches(const struct probe *probe, const char *pattern)
{
    if (!pattern)
        return probe->in_default_set;
    if (!strcasecmp(probe->name, pattern))
        return true;
    if (probe->only_when_named)
        return false;
    if (strpbrk(pattern, "*?[\\"))
        return !fnmatch(pattern, probe->name, FNM_CASEFOLD);
    return !strncasecmp(pattern, probe->name, strlen(pattern)) &&
           probe->name[strlen(pattern)] == '.';
}

/* The probes that pass a test: the families in alphabetical order, and each in that of its rows. */
static void collect(struct selection *found, bool (*passes)(const struct probe *, const char *),
                    const char *pattern)
{
    found->count = 0;
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        for (const struct probe *probe = tables[i]; probe->name; probe++) {
            if (passes && !passes(probe, pattern))
                continue;

            size_t place = found->count++, family = strcspn(probe->name, ".") + 1;
            if (place == MAX_PROBES)
                abort();
            for (; place > 0 &&
                   strncmp(found->choices[place - 1].probe->name, probe->name, family) > 0;
                 place--)
                found->choices[place] = found->choices[place - 1];
            found->choices[place] = (struct choice){probe, NULL};
        }
    }
}

void catalogue_all(struct selection *all)
{
    collect(all, NULL, NULL);
}

const struct probe *catalogue_find(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        for (const struct probe *probe = tables[i]; probe->name; probe++)
            if (!strcasecmp(probe->name, name))
                return probe;
    return NULL;
}

static void add_once(struct selection *selection, const struct probe *probe,
                     const struct alias *alias)
{
    for (size_t i = 0; i < selection->count; i++)
        if (selection->choices[i].probe == probe && selection->choices[i].alias == alias)
            return;
    if (selection->count == MAX_PROBES)
        abort();
    selection->choices[selection->count++] = (struct choice){probe, alias};
}

int catalogue_select(struct selection *selection, const char *pattern, struct error *error)
{
    struct nearest nearest = {pattern, "", SIZE_MAX};
    struct selection found;

    collect(&found, matches, pattern);
    for (size_t i = 0; i < found.count; i++)
        add_once(selection, found.choices[i].probe, NULL);
    if (found.count || !pattern)
        return 0;
    catalogue_all(&found);
    for (size_t i = 0; i < found.count; i++)
        nearest_offer(&nearest, found.choices[i].probe->name);
    for (const struct alias *alias = arch_aliases; alias->name; alias++) {
        if (!strcasecmp(alias->name, pattern)) {
            add_once(selection, catalogue_find(alias->probe), alias);
            return 0;
        }
        nearest_offer(&nearest, alias->name);
    }
    return error_input(error, "no probe matches '%.60s'; %s'exitlab list' shows them all", pattern,
                       nearest_hint(&nearest, "").text);
}

static int check_assignment(const struct assignment *assignment, const struct selection *selection,
                            bool value_too, struct error *error)
{
    struct nearest nearest = {assignment->key, NULL, SIZE_MAX};
    const struct parameter *parameter;
    uint64_t value;

    for (size_t i = 0; i < selection->count && (value_too || nearest.distance); i++) {
        for (size_t p = 0; (parameter = probe_parameter(selection->choices[i].probe, p)); p++) {
            if (parameter->fixed)
                continue;
            nearest_offer(&nearest, parameter->name);
            if (value_too && !strcasecmp(parameter->name, assignment->key))
                TRY(parameter_parse(parameter, assignment->value, &value, error));
        }
    }
    if (nearest.distance == 0)
        return 0;
    for (size_t i = 0; setting_options[i].name; i++)
        nearest_offer(&nearest, setting_options[i].name);
    return error_input(error,
                       "no %sprobe has the parameter '%s'; %s"
                       "'exitlab list PROBE' shows a probe's parameters",
                       value_too ? "selected " : "", assignment->key,
                       nearest_hint(&nearest, "").text);
}

int settings_check(const struct settings *settings, const struct selection *selection,
                   struct error *error)
{
    static const char *const of_commands[] = {"put", "env", "score", "cost", NULL};

    for (size_t i = 0; i < settings->assignment_count; i++)
        TRY(check_assignment(&settings->assignments[i], selection, true, error));
    for (const char *const *option = of_commands; *option; option++)
        if (settings_given(settings, *option) && !settings_have_command(settings))
            return error_input(error, "--%s is for a command of your own; give one last, after --",
                               *option);
    return 0;
}

int catalogue_check_names(const struct settings *settings, struct error *error)
{
    struct selection all;

    if (settings->assignment_count)
        catalogue_all(&all);
    for (size_t i = 0; i < settings->assignment_count; i++)
        TRY(check_assignment(&settings->assignments[i], &all, false, error));
    return 0;
}
