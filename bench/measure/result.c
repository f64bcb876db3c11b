#include "bench/measure/result.h"

#include "bench/measure/group.h"
#include "bench/measure/path.h"
#include "bench/measure/snapshot.h"
#include "vmm/text.h"

#define COARSE_STEPS \
    20 /* below this, a step is more than the least change that `compare` reports */
#define ENOUGH_SENDER_OVERLAP 0.5
#define ENOUGH_VM_OVERLAP 0.8
#define RUNS_DISAGREE 2.0 /* the ratio of the slowest run's median to the fastest's */

static double ops_per_second(const struct result *result)
{
    return (double)result->statistics->operations * NS_PER_S / (double)result->statistics->timed_ns;
}

static double cpu_ns_per_op(const struct result *result, uint32_t first, uint32_t count)
{
    uint64_t ns = 0;

    for (uint32_t i = first; i < first + count; i++)
        ns += result->statistics->vcpus[i].cpu_ns;
    return count ? (double)ns / (double)result->statistics->operations : NAN;
}

static double sender_cpu_ns(const struct result *result)
{
    return cpu_ns_per_op(result, 0, result->job->senders);
}

static double target_cpu_ns(const struct result *result)
{
    return cpu_ns_per_op(result, result->job->senders, result->job->targets);
}

static double poll_ns(const struct result *result)
{
    return statistics_rate(result->statistics, "kvm.halt_poll_success_ns") +
           statistics_rate(result->statistics, "kvm.halt_poll_fail_ns");
}

static const struct metric common_metrics[] = {
    {"exits_per_op", "count", .source = "exits", .scale = 1},
    {"ops_per_second", "1/s", .derive = ops_per_second},
    {"sender_cpu_ns_per_op", "ns", .derive = sender_cpu_ns},
    {"target_cpu_ns_per_op", "ns", .derive = target_cpu_ns},
    {0},
};

/* Of a guest that halted. */
static const struct metric halt_metrics[] = {
    {"polled_per_op", "count", .source = "kvm.halt_successful_poll", .scale = 1},
    {"slept_per_op", "count", .source = "kvm.halt_wakeup", .scale = 1},
    {"poll_ns_per_op", "ns", .derive = poll_ns},
    {0},
};

static void derive(struct result *result, const struct metric *metric)
{
    for (; metric && metric->name; metric++) {
        if (metric->derive_text)
            metrics_record_text(&result->metrics, metric, metric->derive_text(result));
        else
            metrics_record(&result->metrics, metric,
                           metric->derive ? metric->derive(result)
                                          : statistics_rate(result->statistics, metric->source) *
                                                metric->scale);
    }
}

static bool clocks_disagree(const struct result *result, size_t series)
{
    return result->job->probe->two_clocks & 1U << series &&
           (result->statistics->clocks_differ ||
            result->statistics->guest[COUNTER_CLOCK_REVERSALS]);
}

const char *result_series_name(const struct result *result, size_t series)
{
    static const char *const wake_ups[SERIES_COUNT] = {
        [WAKE_POLLED] = "polled", [WAKE_SLEPT] = "slept", [WAKE_NOT_WAITING] = "not_waiting"};

    if (!result->statistics->series[series].count || clocks_disagree(result, series))
        return NULL;
    return series < MAX_SERIES ? result->job->probe->series[series] : wake_ups[series];
}

static void warn_of_runs(struct result *result)
{
    const struct measurement *measurement = result->measurement;
    struct warnings *warnings = &result->warnings;
    double fastest = INFINITY, slowest = 0;

    for (size_t i = 0; i < measurement->run_count; i++) {
        fastest = fmin(fastest, measurement->runs[i].p50);
        slowest = fmax(slowest, measurement->runs[i].p50);
    }
    if (slowest > RUNS_DISAGREE * fastest)
        add_warning(warnings, "runs-disagree",
                    "the slowest run's median is over %g times the fastest's; quieten the host, "
                    "or take more --runs",
                    RUNS_DISAGREE);
    if (measurement->run_count < measurement->runs_wanted)
        add_warning(warnings, "interrupted", "interrupted after %zu of %zu runs",
                    measurement->run_count, (size_t)measurement->runs_wanted);
    if (result->statistics->paused_ns)
        add_warning(warnings, "paused",
                    "the process was paused or starved for %.0f ms while "
                    "sampling, which disturbs the tail and the mean",
                    (double)result->statistics->paused_ns / NS_PER_MS);
    if (metrics_value(&result->metrics, &metric_sender_overlap) < ENOUGH_SENDER_OVERLAP)
        add_warning(warnings, "senders-apart",
                    "the senders overlapped by less than half, so their contention is "
                    "understated; use a longer --time, and no --samples");

    double overlap = metrics_value(&result->metrics, &metric_overlap);
    if (overlap < ENOUGH_VM_OVERLAP)
        add_warning(warnings, "vms-apart",
                    "all VMs were sampling for only %.0f%% of the window; use a "
                    "longer --time, and no --samples",
                    100 * overlap);
}

static void warn_of_counter(struct result *result)
{
    const struct statistics *statistics = result->statistics;
    const struct job *job = result->job;

    for (size_t i = 1; i < ABI_SERIES; i++)
        if (statistics->series[i].count && clocks_disagree(result, i))
            add_warning(&result->warnings, "counters-disagree",
                        "%s is left out: the vCPUs' counters disagree", job->probe->series[i]);
    if (statistics->repeat > 1 && job->probe->kind == OPERATION_REPEATABLE)
        add_warning(
            &result->warnings, "repeated",
            "the counter is too coarse for one operation, so each sample is the mean of %zu",
            (size_t)statistics->repeat);
    else if (job_too_short(job, histogram_percentile(&statistics->series[0], 50), COARSE_STEPS))
        add_warning(&result->warnings, "coarse",
                    "a sample is only a few steps of the counter, so the percentiles are coarse");
}

static void withhold(struct result *result, enum status status, const char *reason)
{
    result->status = status;
    text_append(result->reason, sizeof(result->reason), "%s", reason);
}

static void conclude_runs(struct result *result)
{
    const struct probe *probe = result->job->probe;
    char failure[sizeof(result->reason)] = "";

    evidence_check(result->job, result->statistics, &result->claims, &result->warnings, failure,
                   sizeof(failure));
    if (*failure || clocks_disagree(result, 0)) {
        withhold(result, RESULT_FAILED,
                 *failure ? failure
                          : "the vCPUs' counters disagree, so a one-way latency cannot be told");
        return;
    }
    metrics_merge(&result->metrics, &result->statistics->metrics);
    derive(result, common_metrics);
    if (result->statistics->guest[COUNTER_HALTS])
        derive(result, halt_metrics);
    derive(result, probe->metrics);
    if (result->job->guest->has_vm)
        path_conclude(
            &(struct path_facts){result->job, result->statistics, result->claims.exit_removed},
            &result->metrics, &result->warnings);
    warn_of_runs(result);
    warn_of_counter(result);
    for (const struct observer *each = result->measurement->observers; each; each = each->next)
        if (each->conclude)
            each->conclude(each->context, result);
    if (probe->conclude)
        probe->conclude(result);
}

int result_conclude(const struct measurement *measurement, struct result *result,
                    struct error *error)
{
    const struct warnings *of_job = &measurement->job.warnings;

    *result = (struct result){measurement, &measurement->job, measurement->statistics,
                              .claims.proof = PROOF_UNPROVEN};
    for (size_t i = 0; i < of_job->count; i++)
        add_warning(&result->warnings, of_job->list[i].code, "%s", of_job->list[i].text);
    if (measurement->status != RESULT_OK)
        withhold(result, measurement->status, measurement->reason.message);
    else if (!measurement->run_count)
        withhold(result, RESULT_SKIPPED, "interrupted before its first run ended");
    else
        conclude_runs(result);
    return result->warnings.out_of_memory || result->metrics.incomplete ? error_no_memory(error)
                                                                        : 0;
}

void result_free(struct result *result)
{
    metrics_free(&result->metrics);
    warnings_free(&result->warnings);
}
