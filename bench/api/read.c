/* Reading results. No figure leaves here unless the result's evidence held. */
#include <stdlib.h>
#include <string.h>

#include "bench/api/handle.h"
#include "bench/result/write.h"

#define HOST_PATH "host/"
#define NO_FIELD(lab, ...) error_failed(&(lab)->error, ENOENT, __VA_ARGS__)

size_t exitlab_results(const struct exitlab *lab)
{
    return handle_check(lab) < 0 ? 0 : lab->plan.count;
}

static int check_index(struct exitlab *lab, size_t index, bool has_arguments)
{
    TRY(handle_check(lab));
    if (!has_arguments)
        return error_input(&lab->error, "an argument is NULL");
    if (index >= lab->plan.count)
        return NO_FIELD(lab, "there is no result %zu: the last run or sample left %zu", index,
                        lab->plan.count);
    return 0;
}

static int conclude(struct exitlab *lab, size_t index)
{
    struct result *result = &lab->entries[index].result;

    if (result->job || result_conclude(lab->plan.measurements[index], result, &lab->error) == 0)
        return 0;
    result_free(result);
    result->job = NULL;
    return -ENOMEM;
}

static int check_figures(struct exitlab *lab, size_t index)
{
    const struct measurement *measurement = lab->plan.measurements[index];
    const struct result *result = &lab->entries[index].result;

    TRY(conclude(lab, index));
    if (result->status == RESULT_OK)
        return 0;

    bool skipped = result->status == RESULT_SKIPPED;
    enum error_kind kind = !skipped                                ? ERROR_FAILED
                           : measurement->status == RESULT_SKIPPED ? ERROR_UNSUPPORTED
                                                                   : ERROR_CANCELLED;
    int number = measurement->status == RESULT_FAILED ? -measurement->reason.code : EPROTO;

    return handle_outcome(lab, error_set(&lab->error, kind, number, "%s %s: %s",
                                         result->job->probe->name, skipped ? "skipped" : "failed",
                                         result->reason));
}

int exitlab_percentile(struct exitlab *lab, size_t result, double percent, double *ns)
{
    TRY(check_index(lab, result, ns));
    if (!(percent >= 0 && percent <= 100))
        return error_input(&lab->error, "a percentile is between 0 and 100, not %g", percent);
    TRY(check_figures(lab, result));
    *ns = statistics_percentile(lab->plan.measurements[result]->statistics, 0, percent);
    return 0;
}

int exitlab_raw(struct exitlab *lab, size_t result, const double **ns, size_t *count)
{
    TRY(check_index(lab, result, ns && count));
    if (!(lab->options.flags & EXITLAB_KEEP_SAMPLES))
        return error_input(&lab->error, "no samples were kept; open with EXITLAB_KEEP_SAMPLES");
    TRY(check_figures(lab, result));
    *ns = lab->entries[result].record.samples.items;
    *count = lab->entries[result].record.finished_samples;
    return 0;
}

/* Sets *field to NULL if a result that has figures lacks this one. */
static int find_field(struct exitlab *lab, size_t index, const char *path, const json_t **field)
{
    struct entry *entry = &lab->entries[index];

    if (!strncmp(path, HOST_PATH, strlen(HOST_PATH))) {
        if (!lab->host_json && !(lab->host_json = host_describe(&lab->host)))
            return error_no_memory(&lab->error);
        *field = json_at(lab->host_json, path + strlen(HOST_PATH));
        return 0;
    }
    TRY(conclude(lab, index));
    if (!entry->json && !(entry->json = result_json(&entry->result)))
        return error_no_memory(&lab->error);
    *field = json_at(entry->json, path);
    return *field ? 0 : check_figures(lab, index);
}

int exitlab_number(struct exitlab *lab, size_t result, const char *path, double *value)
{
    const json_t *field;

    TRY(check_index(lab, result, path && value));
    TRY(find_field(lab, result, path, &field));
    if (!json_is_number(field) && !json_is_boolean(field))
        return NO_FIELD(lab, "the result has no number at '%.60s'; exitlab_json() shows its fields",
                        path);
    *value = json_is_true(field) ? 1 : json_number_value(field);
    return 0;
}

int exitlab_text(struct exitlab *lab, size_t result, const char *path, const char **text)
{
    const json_t *field;

    TRY(check_index(lab, result, path && text));
    TRY(find_field(lab, result, path, &field));
    if (!json_is_string(field))
        return NO_FIELD(lab, "the result has no text at '%.60s'; exitlab_json() shows its fields",
                        path);
    *text = json_string_value(field);
    return 0;
}

static int serialise(struct exitlab *lab, struct error *error)
{
    json_t *document;
    char *text = NULL;
    size_t length;

    TRY(plan_document(&lab->plan, NULL, &document, error));

    FILE *stream = open_memstream(&text, &length);
    bool written = stream && dump_json(stream, document, false) && !ferror(stream);

    json_decref(document);
    if ((stream && fclose(stream)) || !written || !text) {
        free(text);
        return error_no_memory(error);
    }
    lab->json = text;
    return 0;
}

int exitlab_json(struct exitlab *lab, const char **json)
{
    TRY(check_index(lab, 0, json));
    if (!lab->json)
        TRY(handle_outcome(lab, serialise(lab, &lab->error)));
    *json = lab->json;
    return 0;
}
