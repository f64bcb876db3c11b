/* What a result file's fields must be. Unknown fields are let through, and null means absent. */
#include <stdio.h>
#include <string.h>

#include "bench/result/fields.h"
#include "bench/result/load.h"

#define FORMAT_PREFIX "exitlab/"
#define ANY_KEY "*"

enum type {
    TEXT,
    NUMBER,
    AMOUNT,
    FLAG,
    CELL,
    OBJECT,
    LIST
};

struct field {
    const char *key; /* ANY_KEY for each member; NULL ends a list */
    enum type type;
    const struct field *inside; /* an object's fields, or what each item of a list is */
    bool required;
};

#define FIELDS(...) ((const struct field[]){__VA_ARGS__, {0}})
#define LIST_OF(...) LIST, FIELDS({ANY_KEY, __VA_ARGS__, .required = true})
#define FIGURES                                                                              \
    {"samples", AMOUNT}, {"min", AMOUNT}, {"p50", AMOUNT}, {"p90", AMOUNT}, {"p99", AMOUNT}, \
        {"max", AMOUNT}, {"mean", AMOUNT},                                                   \
    {                                                                                        \
        "stddev", AMOUNT                                                                     \
    }

static const struct field figures[] = {FIGURES, {0}};
static const struct field numbers[] = {{ANY_KEY, NUMBER}, {0}};
static const struct field histogram[] = {
    {"values", LIST_OF(AMOUNT), true}, {"counts", LIST_OF(AMOUNT), true}, {0}};
static const struct field series[] = {
    FIGURES, {"ticks", OBJECT, figures}, {"histogram", OBJECT, histogram}, {0}};

static const struct field config[] = {
    {"vcpus", AMOUNT},
    {"sockets", AMOUNT},
    {"cores", AMOUNT},
    {"threads", AMOUNT},
    {"mode", TEXT},
    {"clock", TEXT},
    {"alias", TEXT},
    {"sender_cpu", AMOUNT},
    {"target_cpu", AMOUNT},
    {"guest_relation", TEXT},
    {"host_relation", TEXT},
    {"dies", AMOUNT},
    {"clusters", AMOUNT},
    {"host_cpus", LIST, FIELDS({ANY_KEY, AMOUNT})},
    {0},
};

static const struct field exits[] = {
    {"phase", TEXT},
    {"type", TEXT},
    {"count", AMOUNT, .required = true},
    {"kvm_run_ns", AMOUNT, .required = true},
    {"monitor_ns", AMOUNT, .required = true},
    {0},
};
static const struct field vcpu[] = {
    {"index", AMOUNT, .required = true}, {"role", TEXT}, {"exits", LIST_OF(OBJECT, exits)}, {0}};
static const struct field claim[] = {{"source", TEXT}, {"per_op", NUMBER}, {"min", NUMBER},
                                     {"max", NUMBER},  {"verdict", TEXT},  {0}};
static const struct field pair[] = {
    {"sender", AMOUNT, .required = true}, {"target", AMOUNT, .required = true}, {0}};

static const struct field exit_reason[] = {
    {"reason", TEXT, .required = true},
    {"count", AMOUNT, .required = true},
    {"per_op", AMOUNT, .required = true},
    {"latency", OBJECT, series},
    {0},
};
static const struct field part[] = {
    {"name", TEXT, .required = true}, {"meaning", TEXT}, {"ns", AMOUNT, .required = true}, {0}};
static const struct field breakdown[] = {
    {"ns", AMOUNT, .required = true},
    {"error_ns", AMOUNT},
    {"parts", LIST_OF(OBJECT, part), true},
    {"unseen", LIST_OF(TEXT)},
    {0},
};
static const struct field incident[] = {
    {"ns", AMOUNT, .required = true}, {"longest_part", TEXT},
    {"longest_part_ns", AMOUNT},      {"preemptions", AMOUNT},
    {"preempted_ns", AMOUNT},         {"sleeps", AMOUNT},
    {"migrations", AMOUNT},           {"extra_exits", AMOUNT},
    {"exits", OBJECT, numbers},       {0},
};
static const struct field tails[] = {
    {"samples", AMOUNT},  {"preempted_samples", AMOUNT},          {"migrated_samples", AMOUNT},
    {"exits_seen", TEXT}, {"slowest", LIST_OF(OBJECT, incident)}, {0},
};
static const struct field timeline[] = {
    {"events", AMOUNT}, {"lost_events", AMOUNT}, {"overhead", OBJECT, numbers}, {0}};

static const struct field result[] = {
    {"probe", TEXT, .required = true},
    {"status", TEXT, .required = true},
    {"reason", TEXT},
    {"label", TEXT},
    {"unit", TEXT},
    {"figure", TEXT},
    {"config", OBJECT, config},
    {"pair", OBJECT, pair},
    FIGURES,
    {"ticks", OBJECT, figures},
    {"histogram", OBJECT, histogram},
    {"runs", LIST_OF(AMOUNT)},
    {"operations", AMOUNT},
    {"repeat", AMOUNT},
    {"series", OBJECT, FIELDS({ANY_KEY, OBJECT, series})},
    {"counters", OBJECT, numbers},
    {"metrics", OBJECT, numbers},
    {"vcpus", LIST_OF(OBJECT, vcpu)},
    {"evidence", LIST_OF(OBJECT, claim)},
    {"warnings", LIST_OF(TEXT)},
    {"timeline", OBJECT, timeline},
    {"exit_reasons", LIST_OF(OBJECT, exit_reason)},
    {"breakdown", OBJECT, breakdown},
    {"tails", OBJECT, tails},
    {0},
};

static const struct field host[] = {
    {"arch", TEXT},
    {"kernel", TEXT},
    {"cpu", TEXT},
    {"backend", TEXT},
    {"nested", FLAG},
    {"emulated", FLAG},
    {"counter_hz", AMOUNT},
    {"counter_resolution_ns", AMOUNT},
    {"interprets_kernel_mode", FLAG},
    {0},
};

static const struct field comparison[] = {
    {"probe", TEXT, .required = true},
    {"verdict", TEXT, .required = true},
    {"before", AMOUNT},
    {"after", AMOUNT},
    {"change_pct", NUMBER},
    {"low_pct", NUMBER},
    {"high_pct", NUMBER},
    {"p_value", AMOUNT},
    {"p_adjusted", AMOUNT},
    {0},
};

static const struct field table[] = {
    {"title", TEXT},
    {"columns", LIST_OF(TEXT)},
    {"rows", LIST_OF(LIST, FIELDS({ANY_KEY, CELL}))},
    {0},
};
static const struct field study[] = {
    {"name", TEXT},
    {"title", TEXT},
    {"tables", LIST_OF(OBJECT, table)},
    {"conclusion", LIST_OF(TEXT)},
    {"differences", LIST_OF(TEXT)},
    {"notes", LIST_OF(TEXT)},
    {0},
};

static const struct field file[] = {
    {"version", TEXT},
    {"command", LIST_OF(TEXT)},
    {"host", OBJECT, host},
    {"results", LIST_OF(OBJECT, result), true},
    {"comparisons", LIST_OF(OBJECT, comparison)},
    {"criteria", OBJECT, numbers},
    {"study", OBJECT, study},
    {0},
};

static bool has_type(const json_t *value, enum type type)
{
    switch (type) {
    case TEXT:
        return json_is_string(value);
    case NUMBER:
        return json_is_number(value);
    case AMOUNT:
        return json_is_number(value) && json_number_value(value) >= 0;
    case FLAG:
        return json_is_boolean(value);
    case CELL:
        return json_is_string(value) || json_is_number(value);
    case OBJECT:
        return json_is_object(value);
    default:
        return json_is_array(value);
    }
}

/* `path` is where the value is, as jq would write it. */
static int check_value(const json_t *value, const struct field *field, const char *path,
                       struct error *error)
{
    static const char *const names[] = {
        "text",      "a number", "a number of 0 or more", "true or false", "text or a number",
        "an object", "a list"};
    char inner[160];
    const char *key;
    json_t *member;

    if (!value || json_is_null(value))
        return field->required ? error_input(error, "%s is missing", path) : 0;
    if (!has_type(value, field->type))
        return error_input(error, "%s must be %s", path, names[field->type]);
    for (size_t i = 0; i < json_array_size(value); i++) {
        snprintf(inner, sizeof(inner), "%.100s[%zu]", path, i);
        TRY(check_value(json_array_get(value, i), field->inside, inner, error));
    }
    for (const struct field *next = field->inside; field->type == OBJECT && next && next->key;
         next++) {
        if (strcmp(next->key, ANY_KEY) != 0) {
            snprintf(inner, sizeof(inner), "%.100s.%s", path, next->key);
            TRY(check_value(json_object_get(value, next->key), next, inner, error));
            continue;
        }
        json_object_foreach((json_t *)value, key, member) {
            snprintf(inner, sizeof(inner), "%.100s.%.50s", path, key);
            TRY(check_value(member, next, inner, error));
        }
    }
    return 0;
}

static int check_meaning(const json_t *one, size_t index, struct error *error)
{
    const char *status = json_text_at(one, "status"), *unit = json_text_at(one, "unit");

    if (!result_ok(one) && strcmp(status, "skipped") != 0 && strcmp(status, "failed") != 0)
        return error_input(error, ".results[%zu].status is '%.40s', not ok, skipped or failed",
                           index, status);
    if (result_ok(one) && *unit && strcmp(unit, "ns") != 0)
        return error_input(error, ".results[%zu].unit is '%.40s'; figures must be in ns", index,
                           unit);
    if (result_ok(one) && isnan(figure_at(one, "p50")) && !result_run_count(one))
        return error_input(error, ".results[%zu] is ok, but has neither p50 nor runs", index);
    return 0;
}

int check_results(const json_t *document, struct error *error)
{
    const char *format = json_text_at(document, "format");
    const json_t *results = json_object_get(document, "results");

    if (strncmp(format, FORMAT_PREFIX, strlen(FORMAT_PREFIX)) != 0)
        return error_input(error,
                           "it is not an exitlab result file, which has \"format\": "
                           "\"" RESULT_FORMAT "\"; write one with 'exitlab run -o FILE.json'");
    if (strcmp(format, RESULT_FORMAT) != 0)
        return error_input(error,
                           "its format is %.40s, and this version reads " RESULT_FORMAT
                           "; use a newer exitlab",
                           format);
    TRY(check_value(document, &(struct field){"", OBJECT, file}, "", error));
    for (size_t i = 0; i < json_array_size(results); i++)
        TRY(check_meaning(json_array_get(results, i), i, error));
    return 0;
}
