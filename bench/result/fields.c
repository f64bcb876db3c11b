#include "bench/result/fields.h"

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
    double hz = json_number_at(host, "counter_hz");
    struct phrase title = phrase_of("%s, Linux %s, KVM back end %s", host_fact(host, "cpu"),
                                    host_fact(host, "kernel"), host_fact(host, "backend"));

    if (hz <= 0)
        return title;
    return phrase_of("%s, counter %.4g MHz (%.3g ns a tick)", title.text, hz / 1e6, NS_PER_S / hz);
}

bool is_later_fact(const char *key)
{
    static const char *const keys[] = {"host_shares",    "host_nodes", "cmdline",
                                       "numa_balancing", "node_cpus",  "settings_cpu"};

    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (!strcmp(key, keys[i]))
            return true;
    return false;
}

bool is_later_default(const char *key, const char *value)
{
    return (!strcmp(key, "split") && !strcmp(value, "on")) ||
           (!strcmp(key, "apicv") && !strcmp(value, "auto"));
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

static enum proof read_proof(const char *word, const char *ok, const char *no)
{
    return !strcmp(word, ok) ? PROOF_OK : !strcmp(word, no) ? PROOF_NO : PROOF_UNPROVEN;
}

enum proof proof_of(const json_t *result)
{
    const json_t *claims = json_at(result, "evidence");
    const char *stated = json_text_at(result, "proof");
    enum proof proof =
        *stated || !json_array_size(claims) ? read_proof(stated, "ok", "no") : PROOF_OK;

    each_item(claims, i, claim)
        proof = proof_weaker(
            proof, read_proof(json_text_at(claim, "verdict"), "confirmed", "contradicted"));
    return proof;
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

struct series series_of_list(struct scratch *scratch, const json_t *list, const char *path)
{
    struct series series = scratch_series(scratch, json_array_size(list));

    for (size_t i = 0; i < series.count; i++) {
        const json_t *item = json_array_get(list, i);

        series.values[i] = json_number_value(path ? json_at(item, path) : item);
    }
    series_sort(&series);
    return series;
}

json_t *results_by_name(struct scratch *scratch, const json_t *document)
{
    json_t *groups = scratch_keep(scratch, json_object());

    each_item(json_at(document, "results"), i, result)
        scratch_group(scratch, groups, result_name(result), result);
    return groups;
}
