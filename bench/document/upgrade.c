#include "bench/document/upgrade.h"

#include <math.h>
#include <string.h>

#include "bench/document/fields.h"

static void supply(json_t *object, const char *key, json_t *value)
{
    if (json_object_get(object, key))
        json_decref(value);
    else
        json_put(object, key, value);
}

/* A result that states its proof cannot have a better one than its evidence gives. */
static void upgrade_proof(json_t *result)
{
    const json_t *claims = json_at(result, "evidence");
    enum proof proof =
        json_at(result, "proof") || !json_array_size(claims) ? proof_of(result) : PROOF_OK;

    each_item(claims, i, claim)
        proof = proof_weaker(proof, text_is(claim, "verdict", "confirmed")      ? PROOF_OK
                                    : text_is(claim, "verdict", "contradicted") ? PROOF_NO
                                                                                : PROOF_UNPROVEN);
    json_put(result, "proof", json_string(proof_name(proof)));
}

/* 0.1.0 kept these figures only for all runs together, which then count as one run. */
static void upgrade_run_figures(json_t *result)
{
    double cpu_ns = json_at(result, "vcpus/0") ? 0 : NAN;

    each_item(json_at(result, "vcpus"), i, vcpu)
        cpu_ns += figure_at(vcpu, "cpu_ns");
    supply(result, "run_figures",
           json_pack("{s[o] s[o] s[o] s[o]}", "p99", json_figure(figure_at(result, "p99")), "mean",
                     json_figure(figure_at(result, "mean")), "exits",
                     json_figure(figure_at(result, "metrics/exits_per_op")), "cpu",
                     json_figure(cpu_ns / figure_at(result, "operations"))));
}

/* The values that a sweep gave a point were only in its label, as "halt-poll=0 idle=1ms". */
static void upgrade_point(json_t *result)
{
    struct phrase label = phrase_of("%s", json_text_at(result, "label"));
    json_t *point = json_object();
    char *rest = label.text;

    for (char *value; (value = strtok_r(rest, " ", &rest));) {
        const char *key = strchr(value, '=') ? strsep(&value, "=") : "point";

        json_put(point, key, json_text(value));
    }
    supply(result, "point", point);
}

/* A table had its units only in the titles of its columns, or in its chart. */
static void upgrade_table(json_t *table)
{
    json_t *units = json_array();

    each_item(json_at(table, "columns"), i, column) {
        const char *title = json_string_value(column), *last = strrchr(title, ' ');
        const json_t *drawn = json_at(table, "chart/values");
        bool is_time = (last && !strcmp(last, " ns")) ||
                       (text_is(table, "chart/unit", "ns") &&
                        (find_text(drawn, title) < json_array_size(drawn) ||
                         strstr(" total p50 p90 p99 max ", phrase_of(" %s ", title).text)));

        json_push(units, json_string(is_time ? "ns" : ""));
    }
    supply(table, "units", units);
}

static void upgrade_comparison(json_t *row, const json_t *document)
{
    const char *metric = json_string_value(json_at(document, "metric")) ?: "p50";

    supply(row, "title", json_incref(json_at(row, "probe")));
    supply(row, "metric", json_string(metric));
    supply(row, "unit", json_string(strcmp(metric, "exits") ? "ns" : "exits"));
}

void upgrade_document(json_t *document)
{
    each_item(json_at(document, "results"), i, result) {
        upgrade_proof(result);
        if (result_ok(result))
            upgrade_run_figures(result);
        if (json_at(result, "label") && !json_at(result, "pair") && !json_at(document, "study"))
            upgrade_point(result);
    }
    each_item(json_at(document, "comparisons"), i, row)
        upgrade_comparison(row, document);
    each_item(json_at(document, "study/tables"), i, table)
        upgrade_table(table);
}
