#include "bench/studies/common/study.h"

#include <stdarg.h>
#include <string.h>
#include <strings.h>

#include "bench/result/fields.h"
#include "bench/result/write.h"
#include "bench/util/parse.h"
#include "vmm/text.h"

int study_settings(const struct study *study, bool quick, struct settings *settings,
                   struct error *error)
{
    *settings = settings_default();
    TRY(settings_add_defaults(settings, study->defaults, error));
    return quick ? settings_add_defaults(settings, study->quick, error) : 0;
}

const struct parameter *study_parameter(const struct study *study, size_t index)
{
    const struct parameter *parameter;

    for (size_t i = 0; i < MAX_PARAMETERS && study->parameters[i]; i++)
        if (!index--)
            return study->parameters[i];
    for (size_t i = 0; i < MAX_STUDY_PROBES && study->probes[i]; i++) {
        const struct probe *probe = catalogue_find(study->probes[i]);

        for (size_t p = 0; probe && (parameter = probe_parameter(probe, p)); p++)
            if (!parameter->fixed && !index--)
                return parameter;
    }
    return NULL;
}

static int check_assignment(const struct study *study, const struct assignment *assignment,
                            struct error *error)
{
    struct nearest nearest = {.typed = assignment->key};
    const struct parameter *parameter;
    uint64_t value;

    for (size_t i = 0; (parameter = study_parameter(study, i)); i++) {
        if (!strcasecmp(parameter->name, assignment->key))
            return parameter_parse(parameter, assignment->value, &value, error);
        nearest_offer(&nearest, parameter->name);
    }
    return error_input(error,
                       "study %s has no parameter '%s'; %s'exitlab study' lists the parameters",
                       study->name, assignment->key, nearest_hint(&nearest, "").text);
}

int study_check(const struct study *study, const struct settings *settings, struct error *error)
{
    for (size_t i = 0; i < settings->assignment_count; i++)
        TRY(check_assignment(study, &settings->assignments[i], error));
    return 0;
}

uint64_t inquiry_value(const struct inquiry *inquiry, const struct parameter *parameter)
{
    const char *given = settings_parameter(&inquiry->settings, parameter->name);
    struct error checked_before;
    uint64_t value = 0;

    parameter_parse(parameter, given ? given : parameter->fallback, &value, &checked_before);
    return value;
}

int inquiry_add(struct inquiry *inquiry, const char *label, const char *probe, struct error *error,
                const char *format, ...)
{
    struct settings settings = inquiry->settings;
    struct selection selection = {0};
    char assignments[512];
    va_list values;

    va_start(values, format);
    vsnprintf(assignments, sizeof(assignments), format, values);
    va_end(values);
    TRY(settings_require(&settings, assignments, NULL, error));
    TRY(catalogue_select(&selection, probe, error));
    TRY(plan_add(&inquiry->plan, &selection, &settings, error));
    if (!inquiry->labels)
        inquiry->labels = json_array();
    while (json_array_size(inquiry->labels) < inquiry->plan.count)
        if (!json_push(inquiry->labels, json_text(label)))
            return error_no_memory(error);
    return 0;
}

static void add_common_differences(const struct inquiry *inquiry, struct write_up *write_up)
{
    const struct host_kind *host = &inquiry->plan.host->kind;

    if (host->emulated)
        add_difference(write_up, "This host is emulated: the counts hold, the times do not.");
    if (host->interprets_kernel_mode)
        add_difference(write_up, "This host interprets the guest's kernel-mode code, so its "
                                 "times are not those of hardware virtualisation.");
    if (inquiry->quick)
        add_difference(write_up, "--quick takes fewer and shorter runs than the full study.");
}

/* Leaves out the counts that end a contradicted claim, so that the rows can share one note. */
static bool gather_warning(json_t *notes, const char *warning, json_t *label)
{
    const char *counts = strrchr(warning, '(');
    char text[sizeof(struct error)] = "";

    if (!counts || counts == warning || !strstr(counts, " operations)"))
        return group_add(notes, warning, label);
    text_append(text, sizeof(text), "%.*s", (int)(counts - warning - 1), warning);
    return group_add(notes, text, label);
}

/* `notes` maps each text to the labels of the results that it is about. */
static bool gather_notes(json_t *notes, const json_t *result)
{
    const json_t *warnings = json_object_get(result, "warnings");
    json_t *label = json_object_get(result, "label");
    char reason[sizeof(struct error)] = "";
    bool complete = true;

    for (size_t i = 0; i < json_array_size(warnings); i++)
        complete &= gather_warning(notes, text_in(warnings, i), label);
    if (result_ok(result))
        return complete;
    text_append(reason, sizeof(reason), "%s: %s", json_text_at(result, "status"),
                json_text_at(result, "reason"));
    return complete && group_add(notes, reason, label);
}

/* The results' reasons and warnings, each once, for a reader who sees only the study. */
static json_t *notes_on(const json_t *results)
{
    json_t *notes = json_object(), *lines = json_array(), *labels;
    bool complete = true;
    const char *text;

    for (size_t i = 0; i < json_array_size(results); i++)
        complete &= gather_notes(notes, json_array_get(results, i));
    json_object_foreach(notes, text, labels) {
        char about[4096] = "";
        bool all = json_array_size(labels) == json_array_size(results);

        for (size_t i = 0; i < json_array_size(labels); i++)
            text_append(about, sizeof(about), "%s%s", i ? ", " : "", text_in(labels, i));
        complete &= json_push(lines, json_sprintf("%s: %s", all ? "every row" : about, text));
    }
    json_decref(notes);
    return json_finish(lines, complete);
}

static int complete_document(struct inquiry *inquiry, json_t *document, struct error *error)
{
    const struct study *study = inquiry->study;
    json_t *results = json_object_get(document, "results");

    for (size_t i = 0; i < inquiry->plan.count; i++)
        if (json_object_set(json_array_get(results, i), "label",
                            json_array_get(inquiry->labels, i)))
            return error_no_memory(error);
    if (study->measure && study->measure(inquiry, results, error) < 0 &&
        error->kind != ERROR_CANCELLED)
        return error_negative(error->code);

    struct write_up write_up = {json_pack("{ss ss s[] s[] s[]}", "name", study->name, "title",
                                          study->title, "tables", "conclusion", "differences"),
                                results, .complete = true};
    if (host_cancelled(inquiry->plan.host))
        add_conclusion(&write_up, "The study was interrupted; this rests on the finished runs.");
    study->write_up(inquiry, &write_up);
    add_common_differences(inquiry, &write_up);
    write_up.complete &= json_put(write_up.study, "notes", notes_on(results));
    return json_put(document, "study", json_finish(write_up.study, write_up.complete))
               ? 0
               : error_no_memory(error);
}

int inquiry_results(struct inquiry *inquiry, char *const *command, json_t **document,
                    struct error *error)
{
    TRY(plan_document(&inquiry->plan, command, document, error));

    int status = complete_document(inquiry, *document, error);
    *document = json_finish(*document, status == 0);
    return status;
}

void inquiry_free(struct inquiry *inquiry)
{
    plan_free(&inquiry->plan);
    json_decref(inquiry->labels);
    inquiry->labels = NULL;
}
