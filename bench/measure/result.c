#include "bench/measure/result.h"

#include "bench/measure/crowd.h"
#include "vmm/text.h"

#define COARSE_STEPS 8
#define ENOUGH_SENDER_OVERLAP 0.5
#define RUNS_DISAGREE 2.0 /* the ratio of the slowest run's median to the fastest's */

json_t *result_document(struct host *host, char *const *command)
{
    json_t *words = json_array();
    bool complete = true;

    for (; command && *command; command++)
        complete &= json_push(words, json_text(*command));
    return json_pack("{ss ss so so s[]}", "format", RESULT_FORMAT, "version", EXITLAB_VERSION,
                     "command", json_finish(words, complete), "host", host_describe(host),
                     "results");
}

static bool add_figures(json_t *into, const struct histogram *histogram, double scale)
{
    return json_put(into, "min", json_figure((double)histogram->min * scale)) &&
           json_put(into, "p50", json_figure(histogram_percentile(histogram, 50) * scale)) &&
           json_put(into, "p90", json_figure(histogram_percentile(histogram, 90) * scale)) &&
           json_put(into, "p99", json_figure(histogram_percentile(histogram, 99) * scale)) &&
           json_put(into, "max", json_figure((double)histogram->max * scale)) &&
           json_put(into, "mean", json_figure(histogram_mean(histogram) * scale)) &&
           json_put(into, "stddev", json_figure(histogram_stddev(histogram) * scale));
}

bool result_add_distribution(json_t *into, const struct histogram *histogram, double scale)
{
    json_t *values = json_array(), *counts = json_array();
    bool complete = true;
    size_t cursor = 0;
    uint64_t count;
    double value;

    while (complete && histogram_next(histogram, &cursor, &value, &count))
        complete =
            json_push(values, json_figure(value * scale)) && json_push(counts, json_count(count));
    complete = complete && json_put(into, "samples", json_count(histogram->count)) &&
               add_figures(into, histogram, scale);
    return json_put(into, "histogram", json_pack("{so so}", "values", values, "counts", counts)) &&
           complete;
}

static bool add_series(const struct job *job, json_t *into, size_t index)
{
    const struct histogram *histogram = &job->findings.series[index];
    json_t *ticks = json_object();

    return json_put(into, "ticks", ticks) &&
           add_figures(ticks, histogram, 1 / (double)job->repeat) &&
           result_add_distribution(into, histogram, job_ns_per_tick(job));
}

static bool clocks_disagree(const struct job *job, size_t series)
{
    return job->probe->two_clocks & 1U << series &&
           (job->findings.clocks_differ || job->findings.tallies[COUNTER_CLOCK_REVERSALS]);
}

static json_t *other_series(const struct job *job, json_t *warnings)
{
    static const char *const wake_ups[SERIES_COUNT] = {
        [WAKE_POLLED] = "polled", [WAKE_SLEPT] = "slept", [WAKE_NOT_WAITING] = "not_waiting"};
    json_t *all = json_object();
    bool complete = true;

    for (size_t i = 1; complete && i < SERIES_COUNT; i++) {
        const char *name = i < ABI_SERIES ? job->probe->series[i] : wake_ups[i];

        if (!job->findings.series[i].count)
            continue;
        if (clocks_disagree(job, i))
            complete = json_push(
                warnings, json_sprintf("%s is left out: the vCPUs' counters disagree", name));
        else
            complete = json_put(all, name, json_object()) &&
                       add_series(job, json_object_get(all, name), i);
    }
    return json_finish(all, complete);
}

static json_t *tallies(const struct job *job)
{
    json_t *all = json_object();
    bool complete = true;

    for (size_t i = 0; i < GUEST_COUNTERS; i++)
        complete &= json_put(all, tally_names[i], json_count(job->findings.tallies[i]));
    return json_finish(all, complete);
}

static json_t *monitor_exits(const struct job *job, const struct member *member)
{
    double scale = (double)NS_PER_S / (double)job->host->counter_hz;
    json_t *rows = json_array();
    bool complete = true;

    for (enum phase phase = 0; phase < PHASES; phase++) {
        for (enum exit_type type = 0; type < EXIT_TYPES; type++) {
            const struct exit_totals *totals = &member->exits[phase][type];

            if (totals->count)
                complete &= json_push(
                    rows,
                    json_pack("{ss ss so so so}", "phase", phase == PHASE_TIMED ? "timed" : "setup",
                              "type", exit_type_name(type), "count", json_count(totals->count),
                              "kvm_run_ns", json_figure((double)totals->in_kvm * scale),
                              "monitor_ns", json_figure((double)totals->in_monitor * scale)));
        }
    }
    return json_finish(rows, complete);
}

static json_t *members(const struct job *job)
{
    json_t *all = json_array();
    bool complete = true;

    for (uint32_t i = 0; complete && i < job->senders + job->targets; i++) {
        const struct member *member = &job->members[i];

        complete = json_push(all, json_pack("{si ss so so so}", "index", member->vcpu, "role",
                                            member->role == ROLE_SENDER ? "sender" : "target",
                                            "samples", json_count(member->samples), "cpu_ns",
                                            json_count(member->cpu_ns), "exits",
                                            monitor_exits(job, member)));
    }
    return json_finish(all, complete);
}

/* A rate that this kernel cannot give is left out. */
static bool add_rate(json_t *metrics, const char *name, double rate)
{
    return isnan(rate) || json_put(metrics, name, json_figure(rate));
}

static json_t *metrics(const struct job *job)
{
    const struct findings *findings = &job->findings;
    double operations = (double)findings->operations;
    double cpu_ns[ROLE_TARGET + 1] = {0};
    json_t *all = json_deep_copy(findings->metrics);

    for (uint32_t i = 0; i < job->senders + job->targets; i++)
        cpu_ns[job->members[i].role] += (double)job->members[i].cpu_ns;

    bool complete =
        add_rate(all, "exits_per_op", job_rate(job, "exits")) &&
        add_rate(all, "ops_per_second", operations * NS_PER_S / (double)findings->timed_ns) &&
        add_rate(all, "sender_cpu_ns_per_op", cpu_ns[ROLE_SENDER] / operations) &&
        add_rate(all, "target_cpu_ns_per_op",
                 job->targets ? cpu_ns[ROLE_TARGET] / operations : NAN);
    if (findings->tallies[COUNTER_HALTS])
        complete = complete &&
                   add_rate(all, "polled_per_op", job_rate(job, "kvm.halt_successful_poll")) &&
                   add_rate(all, "slept_per_op", job_rate(job, "kvm.halt_wakeup")) &&
                   add_rate(all, "poll_ns_per_op",
                            job_rate(job, "kvm.halt_poll_success_ns") +
                                job_rate(job, "kvm.halt_poll_fail_ns"));
    return json_finish(all, complete);
}

static bool add_warnings(const struct job *job, json_t *warnings)
{
    const struct findings *findings = &job->findings;
    const json_t *overlap = json_object_get(findings->metrics, "sender_overlap");
    size_t runs = json_array_size(findings->runs);
    double fastest = INFINITY, slowest = 0;
    bool complete = true;

    for (size_t i = 0; i < runs; i++) {
        fastest = fmin(fastest, json_number_value(json_array_get(findings->runs, i)));
        slowest = fmax(slowest, json_number_value(json_array_get(findings->runs, i)));
    }
    if (slowest > RUNS_DISAGREE * fastest)
        complete &= json_push(warnings, json_sprintf("the VMs' medians range from %.0f to %.0f ns; "
                                                     "quieten the host, or take more --runs",
                                                     fastest, slowest));
    if (runs < job->settings.runs)
        complete &= json_push(warnings, json_sprintf("interrupted after %zu of %zu runs", runs,
                                                     (size_t)job->settings.runs));
    if (findings->paused_ns)
        complete &=
            json_push(warnings, json_sprintf("the process was paused or starved for %.0f ms while "
                                             "sampling, which disturbs the tail and the mean",
                                             (double)findings->paused_ns / NS_PER_MS));
    if (overlap && json_number_value(overlap) < ENOUGH_SENDER_OVERLAP)
        complete &= json_push(
            warnings,
            json_string("the senders overlapped by less than half, so their contention is "
                        "understated; use a longer --time, and no --samples"));
    if (job->repeat > 1 && job->probe->repeatable)
        complete &= json_push(
            warnings,
            json_sprintf(
                "the counter is too coarse for one operation, so each sample is the mean of %zu",
                (size_t)job->repeat));
    else if (histogram_percentile(&findings->series[0], 50) <
             COARSE_STEPS * (double)job->host->counter_step)
        complete &= json_push(
            warnings,
            json_string(
                "a sample is only a few ticks of the counter, so the percentiles are coarse"));
    return complete;
}

static bool add_findings(const struct job *job, json_t *result)
{
    json_t *warnings = json_object_get(result, "warnings");
    const char *figure = job->probe->series[0];

    return add_series(job, result, 0) &&
           (!figure || json_put(result, "figure", json_string(figure))) &&
           json_put(result, "runs", json_deep_copy(job->findings.runs)) &&
           json_put(result, "operations", json_count(job->findings.operations)) &&
           json_put(result, "repeat", json_count(job->repeat)) &&
           json_put(result, "series", other_series(job, warnings)) &&
           json_put(result, "counters", json_deep_copy(job->findings.counters)) &&
           json_put(result, "guest", tallies(job)) && json_put(result, "vcpus", members(job)) &&
           json_put(result, "metrics", metrics(job)) && add_warnings(job, warnings) &&
           crowd_conclude(job, result) && (!job->annex || job->annex->conclude(job, result)) &&
           (!job->probe->conclude || job->probe->conclude(job, result));
}

static bool set_status(json_t *result, enum job_status status, const char *reason)
{
    static const char *const names[] = {"ok", "skipped", "failed"};

    return json_put(result, "status", json_string(names[status])) &&
           json_put(result, "reason", json_text(reason));
}

/* Every ground for withholding the figures of finished runs. As job_judge(). */
static bool judge(const struct job *job, json_t *result, char *failure, size_t size)
{
    if (!job_judge(job, result, failure, size))
        return false;
    if (!*failure && clocks_disagree(job, 0))
        text_append(failure, size,
                    "the vCPUs' counters disagree, so a one-way latency cannot be told");
    return true;
}

bool job_has_figures(const struct job *job)
{
    char failure[sizeof(job->reason.message)] = "";

    return job->status == JOB_OK && json_array_size(job->findings.runs) &&
           judge(job, NULL, failure, sizeof(failure)) && !*failure;
}

static bool complete_result(const struct job *job, json_t *result)
{
    char failure[sizeof(job->reason.message)] = "";

    if (job->status != JOB_OK)
        return set_status(result, job->status, job->reason.message);
    if (!json_array_size(job->findings.runs))
        return set_status(result, JOB_SKIPPED, "interrupted before its first run ended");
    if (!judge(job, result, failure, sizeof(failure)))
        return false;
    return *failure ? set_status(result, JOB_FAILED, failure) : add_findings(job, result);
}

json_t *job_result(const struct job *job)
{
    json_t *result = json_pack("{ss ss ss so ss so}", "probe", job->probe->name, "status", "ok",
                               "reason", "", "config", job_config(job), "unit", "ns", "warnings",
                               json_deep_copy(job->findings.warnings));

    return json_finish(result, result && complete_result(job, result));
}
