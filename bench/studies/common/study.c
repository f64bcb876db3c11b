#include "bench/studies/common/study.h"

#include <string.h>
#include <strings.h>

#include "vmm/text.h"

bool study_boots_linux(const struct study *study)
{
    return study->selection || catalogue_find(study->spec->probes[0])->guest;
}

int study_defaults(const struct study_spec *spec, bool quick, struct settings *settings,
                   struct error *error)
{
    *settings = settings_default();
    TRY(settings_add_defaults(settings, spec->defaults, error));
    return quick ? settings_add_defaults(settings, spec->quick, error) : 0;
}

const struct parameter *study_parameter(const struct study_spec *spec, size_t index)
{
    const struct parameter *parameter;

    for (size_t i = 0; i < MAX_PARAMETERS && spec->parameters[i]; i++)
        if (!index--)
            return spec->parameters[i];
    for (size_t i = 0; i < MAX_STUDY_PROBES && spec->probes[i]; i++) {
        const struct probe *probe = catalogue_find(spec->probes[i]);

        for (size_t p = 0; probe && (parameter = probe_parameter(probe, p)); p++)
            if (!parameter->fixed && !index--)
                return parameter;
    }
    return NULL;
}

static int check_assignment(const struct study_spec *spec, const struct assignment *assignment,
                            struct error *error)
{
    struct nearest nearest = {.typed = assignment->key};
    const struct parameter *parameter;
    uint64_t value;

    for (size_t i = 0; (parameter = study_parameter(spec, i)); i++) {
        if (!strcasecmp(parameter->name, assignment->key))
            return parameter_parse(parameter, assignment->value, &value, error);
        nearest_offer(&nearest, parameter->name);
    }
    return error_input(error,
                       "study %s has no parameter '%s'; %s'exitlab study -v' lists the parameters",
                       spec->name, assignment->key, nearest_hint(&nearest, "").text);
}

int study_check(const struct study *study, struct error *error)
{
    static const char *const of_linux[] = {"kernel", "append", "memory"};
    const struct study_spec *spec = study->spec;

    if (study->selection) /* plan() settles the probes, and so their parameters */
        return 0;
    for (size_t i = 0; i < COUNT_OF(of_linux) && !study_boots_linux(study); i++)
        if (settings_given(&study->settings, of_linux[i]))
            return error_input(error, "--%s is for a Linux guest; %s", of_linux[i],
                               spec->on_linux ? "name its kernel with --kernel"
                                              : "this study has none, so leave it out");
    for (size_t i = 0; i < study->settings.assignment_count; i++)
        TRY(check_assignment(spec, &study->settings.assignments[i], error));
    return 0;
}

uint64_t study_value(const struct study *study, const struct parameter *parameter)
{
    const char *given = settings_parameter(&study->settings, parameter->name);
    struct error checked_before;
    uint64_t value = 0;

    parameter_parse(parameter, given ? given : parameter->fallback, &value, &checked_before);
    return value;
}

bool study_allows(const struct study *study, const char *key, const char *value)
{
    const char *chosen = settings_parameter(&study->settings, key);

    return !chosen || !strcasecmp(chosen, value);
}

struct study_row *study_row(struct study *study, const char *label)
{
    for (struct study_row *row = study->rows; row < study_end(study); row++)
        if (!strcmp(row->label.text, label))
            return row;
    return NULL;
}

static bool interprets(const struct study_spec *spec, const char *assignment)
{
    size_t length = strcspn(assignment, "=");

    for (size_t i = 0; i < COUNT_OF(spec->interprets) && spec->interprets[i]; i++)
        if (strlen(spec->interprets[i]) == length &&
            !strncmp(spec->interprets[i], assignment, length))
            return true;
    return false;
}

/* Those of the row's settings that contradict the user's, each after a space. */
static struct phrase overrides(struct study *study, const struct study_row *row)
{
    struct phrase words = row->settings, found = {""};
    char *rest = words.text, *assignment;
    struct error conflict;

    while ((assignment = strtok_r(rest, " ", &rest))) {
        study->scratch = study->settings;
        if (!interprets(study->spec, assignment) &&
            settings_require_one(&study->scratch, assignment, row->label.text, &conflict) < 0)
            text_append(found.text, sizeof(found.text), " %s", assignment);
    }
    if (row->one_vm && !interprets(study->spec, "vms") &&
        (settings_given(&study->settings, "vms") || settings_given(&study->settings, "overcommit")))
        text_append(found.text, sizeof(found.text), " vms=1");
    return found;
}

static int add_job(struct study *study, struct study_row *row, struct error *error)
{
    const struct choice choice = {catalogue_find(row->probe)};
    struct settings *settings = &study->scratch;
    struct phrase overridden = overrides(study, row);

    if (!choice.probe)
        return error_failed(error, ENOENT, "the study's probe %s does not exist", row->probe);
    *settings = study->settings;
    if (row->one_vm)
        settings->vms = settings->overcommit = 0;
    if (row->append)
        TRY(settings_set(
            settings, "append",
            phrase_of("%s%s%s", settings->append, *settings->append ? " " : "", row->append).text,
            error));
    TRY(settings_require(settings, row->settings.text, NULL, error));
    TRY(plan_add_one(study->plan, &choice, settings, error));
    row->measurement = study->plan->measurements[study->plan->count - 1];
    if (*overridden.text &&
        !add_warning(&row->measurement->job.warnings, "setting-unused",
                     "the study sets%s here, in place of what you gave", overridden.text))
        return error_no_memory(error);
    return 0;
}

int study_add(struct study *study, struct study_row row, struct error *error)
{
    if (study->row_count == MAX_STUDY_ROWS)
        return error_input(error, "a study has at most %d rows; ask for fewer", MAX_STUDY_ROWS);
    if (row.probe)
        TRY(add_job(study, &row, error));
    row.study = study;
    study->rows[study->row_count++] = row;
    return 0;
}
