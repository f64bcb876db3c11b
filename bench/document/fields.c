#include "bench/document/fields.h"

#include <string.h>

const char *text_in(const json_t *list, size_t index)
{
    return json_string_value(json_array_get(list, index)) ?: "";
}

size_t find_text(const json_t *list, const char *text)
{
    size_t index = 0;

    while (index < json_array_size(list) && strcmp(text_in(list, index), text) != 0)
        index++;
    return index;
}

static const char *host_fact(const json_t *host, const char *key)
{
    return *json_text_at(host, key) ? json_text_at(host, key) : "unknown";
}

struct phrase host_title(const json_t *host)
{
    double hz = figure_at(host, "counter_hz");
    struct phrase title = phrase_of("%s, Linux %s, KVM back end %s", host_fact(host, "cpu"),
                                    host_fact(host, "kernel"), host_fact(host, "backend"));

    if (!(hz > 0))
        return title;
    return phrase_of("%s, counter %.4g MHz (%.3g ns a tick)", title.text, hz / 1e6, NS_PER_S / hz);
}

bool result_ok(const json_t *result)
{
    return text_is(result, "status", "ok");
}

const char *result_name(const json_t *result)
{
    const char *alias = json_text_at(result, "config/alias");

    return *alias ? alias : json_text_at(result, "probe");
}

struct phrase result_title(const json_t *result)
{
    const char *label = json_text_at(result, "label");

    return phrase_of("%s%s%s", result_name(result), *label ? " " : "", label);
}

struct phrase result_outcome(const json_t *result)
{
    return phrase_of("%s: %s", json_text_at(result, "status"), json_text_at(result, "reason"));
}

enum proof proof_of(const json_t *result)
{
    return text_is(result, "proof", "ok")   ? PROOF_OK
           : text_is(result, "proof", "no") ? PROOF_NO
                                            : PROOF_UNPROVEN;
}

const char *result_proof(const json_t *result)
{
    enum proof proof = proof_of(result);

    if (proof == PROOF_UNPROVEN && !json_array_size(json_at(result, "evidence")))
        return "none";
    return proof == PROOF_NO ? "NO" : proof_name(proof);
}

double result_median(const json_t *result)
{
    return result_ok(result) ? figure_at(result, "p50") : NAN;
}

size_t result_run_count(const json_t *result)
{
    return result_ok(result) ? json_array_size(json_at(result, "runs")) : 0;
}

struct series series_of_list(const json_t *list, const char *path)
{
    struct series series = temporary_series(json_array_size(list));

    for (size_t i = 0; i < series.count; i++) {
        const json_t *item = json_array_get(list, i);

        series.values[i] = figure_of(path ? json_at(item, path) : item);
        if (isnan(series.values[i]))
            return (struct series){0};
    }
    series_sort(&series);
    return series;
}

json_t *results_by_name(const json_t *document)
{
    json_t *groups = temporary(json_object());

    each_item(json_at(document, "results"), i, result)
        group_add(groups, result_name(result), result);
    return groups;
}

bool used_kvm(const json_t *document)
{
    each_item(json_at(document, "results"), i, result)
        if (!text_is(result, "config/on", "host"))
            return true;
    return !json_at(document, "results/0");
}
