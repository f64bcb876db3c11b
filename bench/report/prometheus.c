/* Prometheus's text format, for node_exporter's textfile collector. Times are in seconds. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "bench/report/formats.h"
#include "bench/result/fields.h"

/* One family's lines for one result. */
struct lines {
    FILE *out;
    const struct family *family;
    const json_t *host, *result, *labels;
};

struct family {
    const char *name, *type, *help;
    void (*print)(const struct lines *lines);
    const char *key; /* of the result's member that it shows */
    bool is_time;
};

static void print_label(FILE *out, const char *separator, const char *name, const char *value)
{
    fprintf(out, "%s%s=\"", separator, name);
    for (; *value; value++) {
        if (strchr("\\\"\n", *value))
            fputc('\\', out);
        fputc(*value == '\n' ? 'n' : control_length(value) == 1 ? '?' : *value, out);
    }
    fputc('"', out);
}

/* `extra` is NULL, or further labels' names and values in turn, ended by NULL. */
static void print_sample(const struct lines *lines, const char *suffix, const char *const *extra,
                         double value)
{
    const char *name, *separator = "{";
    json_t *text;

    if (!isfinite(value))
        return;
    fprintf(lines->out, "exitlab_%s%s", lines->family->name, suffix);
    json_object_foreach((json_t *)lines->labels, name, text) {
        print_label(lines->out, separator, name, json_string_value(text));
        separator = ",";
    }
    for (; extra && *extra; extra += 2)
        print_label(lines->out, ",", extra[0], extra[1]);
    fprintf(lines->out, "} %.12g\n", value);
}

#define LABELS(...) ((const char *const[]){__VA_ARGS__, NULL})

static void print_info(const struct lines *lines)
{
    const json_t *host = lines->host;

    print_sample(lines, "",
                 LABELS("status", json_text_at(lines->result, "status"), "host_cpu",
                        json_text_at(host, "cpu"), "host_kernel", json_text_at(host, "kernel"),
                        "host_backend", json_text_at(host, "backend"), "host_nested",
                        phrase_value(json_object_get(host, "nested")).text, "host_emulated",
                        phrase_value(json_object_get(host, "emulated")).text),
                 1);
}

static void print_success(const struct lines *lines)
{
    print_sample(lines, "", NULL, result_ok(lines->result));
}

static void print_summary(const struct lines *lines)
{
    static const char *const quantiles[][2] = {{"p50", "0.5"}, {"p90", "0.9"}, {"p99", "0.99"}};
    double samples = figure_at(lines->result, "samples");

    for (size_t i = 0; i < COUNT_OF(quantiles); i++)
        print_sample(lines, "", LABELS("quantile", quantiles[i][1]),
                     figure_at(lines->result, quantiles[i][0]) / NS_PER_S);
    print_sample(lines, "_sum", NULL, figure_at(lines->result, "mean") * samples / NS_PER_S);
    print_sample(lines, "_count", NULL, samples);
}

static void print_time(const struct lines *lines)
{
    print_sample(lines, "", NULL, figure_at(lines->result, lines->family->key) / NS_PER_S);
}

/* A name with "ns" as one of its words is that of a time. */
static void print_members(const struct lines *lines, double divisor)
{
    const struct family *family = lines->family;
    const char *name;
    json_t *value;

    json_object_foreach(json_object_get(lines->result, family->key), name, value) {
        bool is_time = strstr(phrase_of("_%s_", name).text, "_ns_");

        if (json_is_number(value) && is_time == family->is_time)
            print_sample(lines, "", LABELS("name", name),
                         json_number_value(value) / divisor / (is_time ? (double)NS_PER_S : 1));
    }
}

static void print_counters(const struct lines *lines)
{
    print_members(lines, figure_at(lines->result, "operations"));
}

static void print_metrics(const struct lines *lines)
{
    print_members(lines, 1);
}

static const struct family families[] = {
    {"probe_info", "gauge", "The result's status and its host.", print_info},
    {"probe_success", "gauge", "1 if the probe was measured; 0 if skipped or failed.",
     print_success},
    {"latency_seconds", "summary", "The time of one operation.", print_summary, "p50"},
    {"latency_min_seconds", "gauge", "The fastest sample.", print_time, "min"},
    {"latency_max_seconds", "gauge", "The slowest sample.", print_time, "max"},
    {"kvm_events", "gauge", "KVM's counts, for each operation.", print_counters, "counters"},
    {"kvm_seconds", "gauge", "KVM's times, for each operation.", print_counters, "counters", true},
    {"metric", "gauge", "The result's derived rates and ratios.", print_metrics, "metrics"},
    {"metric_seconds", "gauge", "The result's derived times.", print_metrics, "metrics", true},
};

/* A setting's label cannot take a name that Prometheus or this format uses. */
static struct phrase label_name(const char *key)
{
    static const char taken[] = " probe point copy name status quantile le job instance host_cpu "
                                "host_kernel host_backend host_nested host_emulated ";
    struct phrase name = phrase_of("%s", key);

    for (char *next = name.text; *next; next++)
        *next = (char)(isascii(*next) && isalnum(*next) ? tolower(*next) : '_');
    if (!isalpha(*name.text) || strstr(taken, phrase_of(" %s ", name.text).text))
        return phrase_of("config_%s", name.text);
    return name;
}

static bool add_label(json_t *labels, const char *name, struct phrase value)
{
    make_printable(value.text);
    return !*value.text || json_put(labels, name, json_string(value.text));
}

/* Results that would make one series are told apart by `copy`. `seen` counts them. */
static json_t *labels_for(const json_t *result, json_t *seen)
{
    json_t *labels = json_pack("{ss}", "probe", ""), *value;
    bool complete = add_label(labels, "probe", phrase_value(json_object_get(result, "probe"))) &&
                    add_label(labels, "point", phrase_value(json_object_get(result, "label")));
    const char *key;

    json_object_foreach(json_object_get(result, "config"), key, value)
        if (!json_is_array(value))
            complete = complete && add_label(labels, label_name(key).text, phrase_value(value));

    char *identity = complete ? json_dumps(labels, JSON_SORT_KEYS) : NULL;
    size_t copy = identity ? (size_t)json_number_at(seen, identity) + 1 : 0;

    complete = identity && json_put(seen, identity, json_count(copy)) &&
               (copy == 1 || add_label(labels, "copy", phrase_of("%zu", copy)));
    free(identity);
    return json_finish(labels, complete);
}

bool write_prometheus(FILE *out, const json_t *document, const struct style *style)
{
    const json_t *results = json_object_get(document, "results");
    json_t *labels = json_array(), *seen = json_object();
    struct lines lines = {.out = out, .host = json_object_get(document, "host")};
    bool complete = true;

    (void)style;
    for (size_t i = 0; complete && i < json_array_size(results); i++)
        complete = json_push(labels, labels_for(json_array_get(results, i), seen));
    for (size_t f = 0; complete && f < COUNT_OF(families); f++) {
        lines.family = &families[f];
        fprintf(out, "# HELP exitlab_%s %s\n# TYPE exitlab_%s %s\n", families[f].name,
                families[f].help, families[f].name, families[f].type);
        for (size_t i = 0; i < json_array_size(results); i++) {
            lines.result = json_array_get(results, i);
            lines.labels = json_array_get(labels, i);
            if (!families[f].key || result_ok(lines.result))
                families[f].print(&lines);
        }
    }
    json_decref(labels);
    json_decref(seen);
    return complete;
}
