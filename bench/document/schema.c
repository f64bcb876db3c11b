#include "bench/document/schema.h"

#include <string.h>

#include "bench/document/fields.h"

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
    const char *keys; /* separated by spaces, or ANY_KEY for each member; NULL ends a list */
    enum type type;
    const struct field *inside; /* an object's fields, or what each item of a list is */
    bool required;
};

#define FIELDS(...) ((const struct field[]){__VA_ARGS__, {0}})
#define LIST_OF(...) LIST, FIELDS({ANY_KEY, __VA_ARGS__, .required = true})
#define FIGURES "samples min p50 p90 p99 max mean stddev"

static const struct field figures[] = {{FIGURES, AMOUNT}, {0}};
static const struct field numbers[] = {{ANY_KEY, NUMBER}, {0}};
static const struct field histogram[] = {{"values counts", LIST_OF(AMOUNT), true}, {0}};
static const struct field series[] = {
    {FIGURES, AMOUNT}, {"ticks", OBJECT, figures}, {"histogram", OBJECT, histogram}, {0}};

static const struct field config[] = {
    {"vcpus sockets dies clusters cores threads sender_cpu target_cpu", AMOUNT},
    {"mode clock alias guest_relation host_relation host_shares", TEXT},
    {"host_cpus host_nodes", LIST, FIELDS({ANY_KEY, AMOUNT})},
    {0},
};

static const struct field exits[] = {
    {"phase type", TEXT}, {"count kvm_run_ns monitor_ns", AMOUNT, .required = true}, {0}};
static const struct field vcpu[] = {
    {"index", AMOUNT, .required = true}, {"role", TEXT}, {"exits", LIST_OF(OBJECT, exits)}, {0}};
static const struct field claim[] = {{"source verdict", TEXT}, {"per_op min max", NUMBER}, {0}};
static const struct field pair[] = {{"sender target", AMOUNT, .required = true}, {0}};

static const struct field exit_reason[] = {
    {"reason", TEXT, .required = true},
    {"count per_op", AMOUNT, .required = true},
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
static const struct field slow_sample[] = {
    {"ns", AMOUNT, .required = true},
    {"longest_part", TEXT},
    {"longest_part_ns preemptions preempted_ns sleeps migrations extra_exits", AMOUNT},
    {"exits", OBJECT, numbers},
    {0},
};
static const struct field tails[] = {
    {"samples preempted_samples migrated_samples", AMOUNT},
    {"exits_seen", TEXT},
    {"slowest", LIST_OF(OBJECT, slow_sample)},
    {0},
};
static const struct field timeline[] = {
    {"events lost_events", AMOUNT}, {"overhead", OBJECT, numbers}, {0}};

static const struct field result[] = {
    {"probe status", TEXT, .required = true},
    {"reason label unit figure proof path", TEXT},
    {"config", OBJECT, config},
    {"pair", OBJECT, pair},
    {FIGURES " operations repeat", AMOUNT},
    {"ticks", OBJECT, figures},
    {"histogram", OBJECT, histogram},
    {"runs", LIST_OF(AMOUNT)},
    {"run_figures", OBJECT, FIELDS({ANY_KEY, LIST, FIELDS({ANY_KEY, AMOUNT})})},
    {"series", OBJECT, FIELDS({ANY_KEY, OBJECT, series})},
    {"counters metrics", OBJECT, numbers},
    {"vcpus", LIST_OF(OBJECT, vcpu)},
    {"evidence", LIST_OF(OBJECT, claim)},
    {"warnings warning_codes", LIST_OF(TEXT)},
    {"timeline", OBJECT, timeline},
    {"exit_reasons", LIST_OF(OBJECT, exit_reason)},
    {"breakdown", OBJECT, breakdown},
    {"tails", OBJECT, tails},
    {0},
};

static const struct field host[] = {
    {"arch kernel cpu backend", TEXT},
    {"nested emulated interprets_kernel_mode", FLAG},
    {"counter_hz counter_resolution_ns", AMOUNT},
    {0},
};

static const struct field comparison[] = {
    {"probe verdict", TEXT, .required = true},
    {"before after p_value p_adjusted", AMOUNT},
    {"change_pct low_pct high_pct", NUMBER},
    {0},
};

static const struct field table[] = {
    {"title", TEXT},
    {"columns units", LIST_OF(TEXT)},
    {"rows", LIST_OF(LIST, FIELDS({ANY_KEY, CELL}))},
    {0},
};
static const struct field study[] = {
    {"name title", TEXT},
    {"tables", LIST_OF(OBJECT, table)},
    {"conclusion differences notes", LIST_OF(TEXT)},
    {0},
};

static const struct field watched_exit[] = {
    {"reason", TEXT, .required = true}, {"detail probe", TEXT},     {"per_second cores", AMOUNT},
    {"latency", OBJECT, figures},       {"rates", LIST_OF(AMOUNT)}, {0},
};

static const struct field watch[] = {
    {"pid vcpus seconds traced_share lost_events", AMOUNT},
    {"cores", OBJECT, numbers},
    {"halts", OBJECT, FIELDS({"polled slept never_waited", AMOUNT}, {"idle_ns", LIST_OF(AMOUNT)})},
    {"exits", LIST_OF(OBJECT, watched_exit)},
    {"intervals", LIST_OF(OBJECT, numbers)},
    {"advice limits", LIST_OF(TEXT)},
    {0},
};

static const struct field file[] = {
    {"version", TEXT},
    {"command", LIST_OF(TEXT)},
    {"host", OBJECT, host},
    {"results", LIST_OF(OBJECT, result), true},
    {"comparisons", LIST_OF(OBJECT, comparison)},
    {"criteria", OBJECT, numbers},
    {"against", LIST_OF(TEXT)},
    {"study", OBJECT, study},
    {"watch", OBJECT, watch},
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

    if (!value || json_is_null(value))
        return field->required ? error_input(error, "%s is missing", path) : 0;
    if (!has_type(value, field->type))
        return error_input(error, "%s must be %s", path, names[field->type]);
    each_item(value, i, item)
        TRY(check_value(item, field->inside, phrase_of("%.100s[%zu]", path, i).text, error));
    for (const struct field *next = field->inside; field->type == OBJECT && next->keys; next++) {
        each_member(strcmp(next->keys, ANY_KEY) ? NULL : value, key, member)
            TRY(check_value(member, next, phrase_of("%.100s.%.50s", path, key).text, error));
        for (const char *key = next->keys; *key && strcmp(key, ANY_KEY) != 0;
             key += strspn(key, " ")) {
            int length = (int)strcspn(key, " ");

            TRY(check_value(json_object_getn(value, key, (size_t)length), next,
                            phrase_of("%.100s.%.*s", path, length, key).text, error));
            key += length;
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
    each_item(json_at(document, "results"), i, one)
        TRY(check_meaning(one, i, error));
    return 0;
}
