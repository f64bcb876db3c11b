#include <ctype.h>
#include <string.h>

#include "bench/report/parts.h"

/* One family's lines for one result. */
struct lines {
    struct printer *out;
    const struct family *family;
    const json_t *host, *result, *labels;
};

struct family {
    const char *name, *type, *help;
    enum {
        INFO,
        SUCCESS,
        PROVEN,
        SUMMARY,
        TIME,
        COUNTERS,
        METRICS
    } kind;
    const char *key; /* of the result's member that it shows */
    bool is_time;
};

/* `extra` is NULL, or further labels' names and values in turn, ended by NULL. */
static void print_sample(const struct lines *lines, const char *suffix, const char *const *extra,
                         double value)
{
    const char *separator = "{";

    if (!isfinite(value))
        return;
    emit(lines->out, "exitlab_%s%s", lines->family->name, suffix);
    each_member(lines->labels, name, text) {
        emit(lines->out, "%s%s=\"%s\"", separator, name, json_string_value(text));
        separator = ",";
    }
    for (; extra && *extra; extra += 2)
        emit(lines->out, ",%s=\"%s\"", extra[0], extra[1]);
    emit(lines->out, "} %.12g\n", value);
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

/* A name with "ns" as one of its words is that of a time. */
static void print_members(const struct lines *lines, double divisor)
{
    each_member(json_at(lines->result, lines->family->key), name, value) {
        bool is_time = strstr(phrase_of("_%s_", name).text, "_ns_");

        if (json_is_number(value) && is_time == lines->family->is_time)
            print_sample(lines, "", LABELS("name", name),
                         json_number_value(value) / divisor / (is_time ? (double)NS_PER_S : 1));
    }
}

static void print_family(const struct lines *lines)
{
    const json_t *result = lines->result;

    switch (lines->family->kind) {
    case INFO:
        return print_info(lines);
    case SUCCESS:
        return print_sample(lines, "", NULL, result_ok(result));
    case PROVEN:
        return print_sample(lines, "", NULL, result_ok(result) && proof_of(result) == PROOF_OK);
    case SUMMARY:
        return print_summary(lines);
    case TIME:
        return print_sample(lines, "", NULL, figure_at(result, lines->family->key) / NS_PER_S);
    case COUNTERS:
        return print_members(lines, figure_at(result, "operations"));
    case METRICS:
        return print_members(lines, 1);
    }
}

static const struct family families[] = {
    {"probe_info", "gauge", "The result's status and its host.", INFO},
    {"probe_success", "gauge", "1 if the probe was measured; 0 if skipped or failed.", SUCCESS},
    {"probe_proven", "gauge", "1 if the counts show that the figures are of the probe's path.",
     PROVEN},
    {"latency_seconds", "summary", "The time of one operation.", SUMMARY, "p50"},
    {"latency_min_seconds", "gauge", "The fastest sample.", TIME, "min"},
    {"latency_max_seconds", "gauge", "The slowest sample.", TIME, "max"},
    {"kvm_events", "gauge", "KVM's counts, for each operation.", COUNTERS, "counters"},
    {"kvm_seconds", "gauge", "KVM's times, for each operation.", COUNTERS, "counters", true},
    {"metric", "gauge", "The result's derived rates and ratios.", METRICS, "metrics"},
    {"metric_seconds", "gauge", "The result's derived times.", METRICS, "metrics", true},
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

static void add_label(json_t *labels, const char *name, struct phrase value)
{
    make_printable(value.text);
    if (*value.text)
        json_put(labels, name, json_string(value.text));
}

/* Results that would make one series are told apart by `copy`. `seen` groups them by labels. */
static json_t *labels_for(json_t *result, json_t *seen)
{
    json_t *labels = json_pack("{ss}", "probe", "");

    add_label(labels, "probe", phrase_value(json_at(result, "probe")));
    add_label(labels, "point", phrase_value(json_at(result, "label")));
    each_member(json_at(result, "config"), key, value)
        if (!json_is_array(value))
            add_label(labels, label_name(key).text, phrase_value(value));

    const char *identity = key_of(labels);
    group_add(seen, identity, result);

    size_t copy = json_array_size(json_object_get(seen, identity));
    if (copy > 1)
        add_label(labels, "copy", phrase_of("%zu", copy));
    return labels;
}

static void print_heading(struct printer *out, const struct family *family)
{
    emit(out, "# HELP exitlab_%s %s\n# TYPE exitlab_%s %s\n", family->name, family->help,
         family->name, family->type);
}

static void print_watch_families(struct printer *out, const json_t *watch)
{
    static const struct family kinds[] = {
        {"watch_cores", "gauge",
         "The host CPU that the VM's process used, and its vCPUs' wait for one."},
        {"watch_halts_per_second", "gauge", "Halts, by how they ended."},
        {"watch_exits_per_second", "gauge", "Exits, by reason."},
        {"watch_exit_cores", "gauge", "The host CPU that those exits took."},
    };
    struct lines lines = {out, .labels = temporary(json_pack(
                                   "{ss ss}", "pid", phrase_value(json_at(watch, "pid")).text,
                                   "process", json_text_at(watch, "name")))};

    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        lines.family = &kinds[i];
        print_heading(out, lines.family);
        each_member(i == 0 ? json_at(watch, "cores") : NULL, part, cores)
            print_sample(&lines, "", LABELS("part", part), figure_of(cores));
        each_member(i == 1 ? json_at(watch, "halts") : NULL, ending, count)
            print_sample(&lines, "", LABELS("ending", ending),
                         figure_of(count) / figure_at(watch, "seconds"));
        each_item(i > 1 ? json_at(watch, "exits") : NULL, r, row)
            print_sample(&lines, "",
                         LABELS("reason", json_text_at(row, "reason"), "detail",
                                json_text_at(row, "detail")),
                         figure_at(row, i == 2 ? "per_second" : "cores"));
    }
}

void write_prometheus(FILE *stream, const json_t *document, const struct style *style)
{
    struct printer out = {stream, SYNTAX_PROMETHEUS, *style};
    const json_t *results = json_at(document, "results"), *host = json_at(document, "host");
    json_t *labels = temporary(json_array()), *seen = temporary(json_object());

    if (json_at(document, "watch"))
        return print_watch_families(&out, json_at(document, "watch"));
    each_item(results, i, result)
        json_push(labels, labels_for(result, seen));
    for (const struct family *family = families; family < families + COUNT_OF(families); family++) {
        print_heading(&out, family);
        each_item(results, i, result)
            if (!family->key || result_ok(result))
                print_family(
                    &(struct lines){&out, family, host, result, json_array_get(labels, i)});
    }
}
