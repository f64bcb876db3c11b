#include "bench/trace/timeline.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "bench/measure/result.h"
#include "bench/trace/reasons.h"
#include "bench/trace/recorder.h"
#include "bench/trace/tails.h"
#include "bench/util/json.h"

struct timeline {
    struct observer observer;
    const struct coverage *coverage;
    struct histogram untraced;
    struct reasons reasons;
    struct breakdown breakdown;
    struct tails tails;
};

static int add_sample(struct timeline *timeline, const struct job *job, const struct event *sample,
                      size_t count, uint64_t run)
{
    uint32_t sender = job->targets ? job->roles[0].vcpu : NO_VCPU;
    struct split split =
        job_is_wake_up(job) ? split_wake_up(sample, count, sender) : split_exit(sample, count);

    if (job->settings.breakdown)
        breakdown_add(&timeline->breakdown, &split);
    return tails_add(&timeline->tails, sample, count, &split, run, timeline->coverage);
}

/* A sample that ends after a loss is left out: its missing events would look like a finding. */
static int read_batch(void *context, const struct event_batch *batch, struct error *error)
{
    struct timeline *timeline = context;
    const struct job *job = batch->run->job;
    const struct event *end = batch->events;
    uint64_t run = batch->run->number;

    while (end < batch->events + batch->count && end->kind != EVENT_LOST)
        end++;

    uint64_t lost_from = end < batch->events + batch->count ? end->at : UINT64_MAX;
    for (const struct event *event = batch->events; event < end; event++) {
        size_t count = 0;

        if (event->kind != EVENT_SAMPLE || event->sample.end >= lost_from)
            continue;
        while (event + count + 1 < end && event[count + 1].at <= event->sample.end)
            count++;
        if (add_sample(timeline, job, event, count, run) < 0)
            return error_no_memory(error);
    }
    return reasons_add(&timeline->reasons, batch) < 0 ? error_no_memory(error) : 0;
}

/* Takes a phase like the timed one, with no perf event open and no exit logged. */
static int sample_untraced(void *context, struct run *run, struct error *error)
{
    struct timeline *timeline = context;
    struct phase untraced = run->timed;

    untraced.timed = false;
    for (uint32_t i = 0; i < run->job->busy; i++)
        if (run->job->roles[i].records)
            run_vcpu(run, i)->log.limit = 0;
    TRY(run_phase(run, untraced, error));
    if (histogram_merge(&timeline->untraced, &run->statistics->series[0]) < 0)
        return error_no_memory(error);
    return 0;
}

static json_t *clock_json(const char *missing, uint64_t error, const struct statistics *statistics)
{
    double error_ns = (double)error * NS_PER_S / (double)statistics->counter_hz;

    return json_pack("{sb so so}", "available", !*missing, "reason", json_text(missing), "error_ns",
                     json_figure(*missing ? NAN : error_ns));
}

static json_t *overhead_json(const struct timeline *timeline, const struct statistics *statistics)
{
    double untraced = timeline->untraced.count ? histogram_percentile(&timeline->untraced, 50) *
                                                     statistics_ns_per_tick(statistics)
                                               : NAN;
    double traced = statistics_percentile(statistics, 0, 50);

    return json_pack("{so so so so}", "untraced_samples", json_count(timeline->untraced.count),
                     "untraced_p50", json_figure(untraced), "traced_p50", json_figure(traced),
                     "added_ns", json_figure(traced - untraced));
}

static void conclude(void *context, struct result *result)
{
    const struct coverage *coverage = ((const struct timeline *)context)->coverage;

    if (*coverage->no_kernel)
        add_warning(&result->warnings, "no-kernel-clock",
                    "the kernel's clock is missing, so only the guest's "
                    "and the monitor's were used: %s",
                    coverage->no_kernel);
    if (coverage->lost)
        add_warning(&result->warnings, "events-lost",
                    "%zu events were lost, so the exit counts are too low "
                    "and some samples are not split; take a few --samples in many --runs",
                    (size_t)coverage->lost);
}

static bool describe(void *context, const struct result *result, json_t *into)
{
    const struct timeline *timeline = context;
    const struct statistics *statistics = result->statistics;
    const struct coverage *seen = timeline->coverage;
    json_t *summary = json_pack(
        "{s{so so so so} so so so so}", "clocks", "guest",
        clock_json("", seen->guest_error, statistics), "monitor", clock_json("", 0, statistics),
        "kernel", clock_json(seen->no_kernel, seen->kernel_error, statistics), "scheduler",
        clock_json(seen->no_scheduler, seen->kernel_error, statistics), "events",
        json_count(seen->events), "lost_events", json_count(seen->lost), "doorbell_exits",
        *seen->no_kernel ? json_null() : json_count(timeline->reasons.doorbells), "overhead",
        overhead_json(timeline, statistics));

    return json_put(into, "timeline", summary) &&
           (*seen->no_kernel ||
            json_put(into, "exit_reasons", reasons_json(&timeline->reasons, statistics))) &&
           (!result->job->settings.breakdown ||
            json_put(into, "breakdown",
                     breakdown_json(&timeline->breakdown, result->job,
                                    statistics_ns_per_tick(statistics), seen))) &&
           json_put(into, "tails",
                    tails_json(&timeline->tails, statistics_ns_per_tick(statistics), seen));
}

static void reset(void *context)
{
    struct timeline *timeline = context;

    histogram_free(&timeline->untraced);
    reasons_free(&timeline->reasons);
    timeline->breakdown = (struct breakdown){0};
    tails_free(&timeline->tails);
}

int timeline_attach(struct measurement *measurement, struct error *error)
{
    const struct settings *settings = &measurement->job.settings;

    if (!settings->breakdown && settings->clock != CLOCK_KERNEL)
        return 0;

    struct timeline *timeline = calloc(1, sizeof(*timeline));
    if (!timeline || !(timeline->coverage = recorder_attach(measurement, read_batch, timeline))) {
        free(timeline);
        return error_no_memory(error);
    }
    timeline->observer = (struct observer){.context = timeline,
                                           .warmed_up = sample_untraced,
                                           .reset = reset,
                                           .conclude = conclude,
                                           .describe = describe,
                                           .release = free};
    measurement_observe(measurement, &timeline->observer);
    return 0;
}

double timeline_exit_count(const json_t *result, const char *pattern)
{
    const json_t *rows = json_object_get(result, "exit_reasons");
    double count = 0;

    if (!rows || figure_at(json_object_get(result, "timeline"), "lost_events") > 0)
        return NAN;
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (!fnmatch(pattern, json_text_at(json_array_get(rows, i), "reason"), FNM_CASEFOLD))
            count += figure_at(json_array_get(rows, i), "count");
    return count;
}
