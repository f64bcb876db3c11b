#include "bench/result/write.h"

#include "bench/result/config.h"
#include "bench/stats/distribution.h"
#include "bench/stats/series.h"
#include "vmm/text.h"

#define JSON_DIGITS 15

static const char *const status_names[] = {"ok", "skipped", "failed"};
static const char *const claim_names[] = {"confirmed", "unavailable", "contradicted"};

/* Appends `value` to a list that may be NULL. After any failure the list is NULL. */
static json_t *append(json_t *list, json_t *value)
{
    return json_finish(list, json_push(list, value));
}

/* The same for an object. */
static json_t *with(json_t *object, const char *key, json_t *value)
{
    return json_finish(object, json_put(object, key, value));
}

static json_t *with_series(json_t *into, const struct statistics *statistics, size_t index)
{
    const struct histogram *histogram = &statistics->series[index];

    into = with(into, "ticks", distribution_figures(histogram, 1 / (double)statistics->repeat));
    return json_finish(into,
                       !json_object_update_new(
                           into, distribution_json(histogram, statistics_ns_per_tick(statistics))));
}

static json_t *other_series(const struct result *result)
{
    json_t *all = json_object();

    for (size_t i = 1; i < SERIES_COUNT; i++)
        if (result_series_name(result, i))
            all = with(all, result_series_name(result, i),
                       with_series(json_object(), result->statistics, i));
    return all;
}

/* One member of each run's summary. */
#define OVER_RUNS(measurement, member) over_runs(measurement, offsetof(struct run_summary, member))

static json_t *over_runs(const struct measurement *measurement, size_t offset)
{
    json_t *list = json_array();

    for (size_t i = 0; i < measurement->run_count; i++)
        list = append(list,
                      json_figure(*(const double *)((const char *)&measurement->runs[i] + offset)));
    return list;
}

static json_t *kvm_counters(const struct statistics *statistics)
{
    json_t *all = json_object();

    for (size_t i = 0; i < statistics->kvm_count; i++) {
        const uint64_t *by_role = statistics->kvm[i].by_role;

        all = with(all, statistics->kvm[i].name,
                   json_count(by_role[ROLE_IDLE] + by_role[ROLE_SENDER] + by_role[ROLE_TARGET]));
    }
    return all;
}

static json_t *guest_counters(const struct statistics *statistics)
{
    json_t *all = json_object();

    for (size_t i = 0; i < GUEST_COUNTERS; i++)
        all = with(all, guest_counter_names[i], json_count(statistics->guest[i]));
    return all;
}

static json_t *append_exits(json_t *rows, const char *phase, const struct exit_totals *totals,
                            double ns_per_tick)
{
    for (enum exit_type type = 0; type < EXIT_TYPES; type++)
        if (totals[type].count)
            rows = append(
                rows,
                json_pack("{ss ss so so so}", "phase", phase, "type", exit_type_name(type), "count",
                          json_count(totals[type].count), "kvm_run_ns",
                          json_figure((double)totals[type].in_kvm * ns_per_tick), "monitor_ns",
                          json_figure((double)totals[type].in_monitor * ns_per_tick)));
    return rows;
}

static json_t *vcpus(const struct result *result)
{
    double ns_per_tick = (double)NS_PER_S / (double)result->statistics->counter_hz;
    json_t *all = json_array();

    for (uint32_t i = 0; i < result->job->busy; i++) {
        const struct vcpu_statistics *vcpu = &result->statistics->vcpus[i];
        const struct role *role = &result->job->roles[i];
        json_t *exits = append_exits(json_array(), "setup", vcpu->setup, ns_per_tick);

        all =
            append(all, json_pack("{si ss so so so}", "index", role->vcpu, "role",
                                  role->role == ROLE_SENDER ? "sender" : "target", "samples",
                                  json_count(vcpu->samples), "cpu_ns", json_count(vcpu->cpu_ns),
                                  "exits", append_exits(exits, "timed", vcpu->timed, ns_per_tick)));
    }
    return all;
}

static json_t *group_run_json(const struct run_summary *run, uint32_t vms)
{
    json_t *counts = json_array(), *rates = json_array(), *scores = json_array();

    for (const struct vm_work *vm = run->vms; vm < run->vms + vms; vm++) {
        counts = append(counts, json_count(vm->operations));
        scores = append(scores, json_figure(vm->score));
        rates =
            append(rates, json_figure((double)vm->operations * NS_PER_S / (double)vm->ended_ns));
    }
    json_t *all = json_pack(
        "{so so so so so so so}", "window_ns", json_count(run->window_ns), "start_skew_ns",
        json_count(run->start_skew_ns), "overlap", json_figure(run->overlap), "ops_per_second",
        json_figure(run->ops_per_second), "fairness", json_figure(run->fairness), "vm_operations",
        counts, "vm_ops_per_second", rates);

    if (!isnan(run->vms->score))
        return with(all, "vm_scores", scores);
    json_decref(scores);
    return all;
}

static json_t *group_runs(const struct measurement *measurement)
{
    json_t *all = json_array();

    for (size_t i = 0; i < measurement->run_count; i++)
        all = append(all, group_run_json(&measurement->runs[i], measurement->job.vms));
    return all;
}

static json_t *with_metric(json_t *result, const struct metric_value *entry)
{
    const struct metric *metric = entry->metric;
    const char *section = metric->section ? metric->section : "metrics";
    bool known = metric->type == METRIC_TEXT ? entry->text != NULL : !isnan(entry->value);

    if (!known && !metric->null_if_unknown)
        return result;
    if (*section && !json_object_get(result, section))
        result = with(result, section, json_object());

    json_t *value = !known                           ? json_null()
                    : metric->type == METRIC_TEXT    ? json_text(entry->text)
                    : metric->type == METRIC_INTEGER ? json_integer((json_int_t)entry->value)
                                                     : json_figure(entry->value);
    return json_finish(result, json_put(*section ? json_object_get(result, section) : result,
                                        metric->name, value));
}

/* Adds the runs' figures of the `index`th metric that has them, and gives their median. */
static json_t *with_runs_of(json_t *into, const struct measurement *measurement, size_t index,
                            struct metric_value *entry)
{
    struct series runs = {calloc(measurement->run_count, sizeof(double)), measurement->run_count};
    bool complete = runs.values;

    if (complete && !isnan(entry->value)) {
        for (size_t i = 0; i < runs.count; i++)
            runs.values[i] = measurement->runs[i].own[index];
        series_sort(&runs);
        entry->value = series_median(&runs);
        complete = json_put(
            json_at(into, "run_figures"), entry->metric->name,
            over_runs(measurement, offsetof(struct run_summary, own) + index * sizeof(double)));
    }
    free(runs.values);
    return json_finish(into, complete);
}

static json_t *with_figures(json_t *into, const struct result *result)
{
    const struct measurement *measurement = result->measurement;
    const struct statistics *statistics = result->statistics;
    const char *figure = result->job->probe->series[0];
    json_t *units = json_object();

    into = with_series(into, statistics, 0);
    if (figure)
        into = with(into, "figure", json_string(figure));
    into = with(into, "runs", OVER_RUNS(measurement, p50));
    into = with(into, "run_figures",
                json_pack("{so so so so}", "p99", OVER_RUNS(measurement, p99), "mean",
                          OVER_RUNS(measurement, mean), "exits", OVER_RUNS(measurement, exits),
                          "cpu", OVER_RUNS(measurement, cpu_ns)));
    into = with(into, "operations", json_count(statistics->operations));
    into = with(into, "repeat", json_count(statistics->repeat));
    into = with(into, "series", other_series(result));
    into = with(into, "counters", kvm_counters(statistics));
    into = with(into, "guest", guest_counters(statistics));
    into = with(into, "vcpus", vcpus(result));
    for (size_t i = 0, per_run = 0; i < result->metrics.count; i++) {
        struct metric_value entry = result->metrics.list[i];
        const struct metric *metric = entry.metric;

        if (metric->per_run && per_run < MAX_RUN_METRICS)
            into = with_runs_of(into, measurement, per_run++, &entry);
        if (!metric->hidden)
            into = with_metric(into, &entry);
        if (metric->unit && json_object_get(json_object_get(into, "metrics"), metric->name))
            units = with(units, metric->name, json_string(metric->unit));
    }
    into = with(into, "metric_units", units);
    if (result->job->shared_cpus)
        into = with(into, "crowd", group_runs(measurement));
    for (const struct observer *each = measurement->observers; into && each; each = each->next)
        if (each->describe)
            into = json_finish(into, each->describe(each->context, result, into));
    return into;
}

static json_t *claims_json(const struct claims *claims)
{
    json_t *all = json_array();

    for (const struct claim *claim = claims->list; claim < claims->list + claims->count; claim++)
        all = append(
            all,
            json_pack("{ss so so so so sb ss}", "source", claim->evidence->source, "count",
                      isnan(claim->count) ? json_null() : json_count((uint64_t)claim->count),
                      "per_op", json_figure(claim->per_op), "min", json_figure(claim->min), "max",
                      json_figure(claim->max), "required", claim->evidence->strength == CLAIM_FAILS,
                      "verdict", claim_names[claim->proof]));
    return all;
}

json_t *result_json(const struct result *result)
{
    const struct measurement *measurement = result->measurement;
    json_t *texts = json_array(), *codes = json_array();

    for (size_t i = 0; i < result->warnings.count; i++) {
        texts = append(texts, json_text(result->warnings.list[i].text));
        codes = append(codes, json_string(result->warnings.list[i].code));
    }

    json_t *json = json_pack("{ss ss so so ss so so}", "probe", result->job->probe->name, "status",
                             status_names[result->status], "reason", json_text(result->reason),
                             "config", config_json(measurement), "unit", "ns", "warnings", texts,
                             "warning_codes", codes);
    json = with(json, "proof", json_string(proof_name(result->claims.proof)));
    if (measurement->status == RESULT_OK && measurement->run_count)
        json = with(json, "evidence", claims_json(&result->claims));
    return result->status == RESULT_OK ? with_figures(json, result) : json;
}

json_t *measurement_json(const struct measurement *measurement)
{
    struct result result;
    struct error error;
    json_t *json = result_conclude(measurement, &result, &error) < 0 ? NULL : result_json(&result);

    result_free(&result);
    return json;
}

/* With these, `compare` can pair files that alternate, and tell which are from one boot. */
static json_t *taken(void)
{
    struct timespec now;
    char boot[64];

    clock_gettime(CLOCK_REALTIME, &now);
    if (!text_read_file(boot, sizeof(boot), "/proc/sys/kernel/random/boot_id"))
        *boot = '\0';
    return json_pack("{so so}", "time",
                     json_figure((double)now.tv_sec + (double)now.tv_nsec / NS_PER_S), "boot",
                     json_text(boot));
}

int plan_document(const struct plan *plan, char *const *command, json_t **document,
                  struct error *error)
{
    json_t *words = json_array(), *results = json_array();

    for (; command && *command; command++)
        words = append(words, json_text(*command));
    for (size_t i = 0; results && i < plan->count; i++)
        results = append(results, measurement_json(plan->measurements[i]));
    *document = json_pack("{ss ss so so so so}", "format", RESULT_FORMAT, "version",
                          EXITLAB_VERSION, "command", words, "taken", taken(), "host",
                          host_describe(plan->host), "results", results);
    return *document ? 0 : error_no_memory(error);
}

bool dump_json(FILE *out, const json_t *document, bool ascii)
{
    size_t flags =
        JSON_COMPACT | JSON_REAL_PRECISION(JSON_DIGITS) | (ascii ? JSON_ENSURE_ASCII : 0);

    return (json_dumpf(document, out, flags) == 0 && fputc('\n', out) != EOF) || ferror(out);
}
