#include "bench/trace/timeline.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "bench/measure/session.h"
#include "bench/trace/breakdown.h"
#include "bench/trace/reasons.h"
#include "bench/trace/tails.h"
#include "bench/util/json.h"

struct timeline {
    struct annex annex; /* first, so that a pointer to either is one to both */
    struct recorder *recorder;
    struct histogram untraced;
    struct reasons reasons;
    struct breakdown breakdown;
    struct tails tails;
};

static int add_sample(struct timeline *timeline, const struct job *job, const struct event *sample,
                      size_t count, uint64_t run)
{
    uint32_t sender = job->targets ? job->members[0].vcpu : NO_VCPU;
    struct split split =
        job_is_wake_up(job) ? split_wake_up(sample, count, sender) : split_exit(sample, count);

    if (job->settings.breakdown)
        TRY(breakdown_add(&timeline->breakdown, &split));
    return tails_add(&timeline->tails, sample, count, &split, run,
                     recorder_coverage(timeline->recorder));
}

/* A sample that ends after a loss is left out: its missing events would look like a finding. */
static int read_window(void *context, const struct window *window, struct error *error)
{
    struct timeline *timeline = context;
    const struct job *job = window->session->job;
    const struct event *end = window->events;
    uint64_t run = json_array_size(job->findings.runs);

    while (end < window->events + window->count && end->kind != EVENT_LOST)
        end++;

    uint64_t lost_from = end < window->events + window->count ? end->at : UINT64_MAX;
    for (const struct event *event = window->events; event < end; event++) {
        size_t count = 0;

        if (event->kind != EVENT_SAMPLE || event->sample.end >= lost_from)
            continue;
        while (event + count + 1 < end && event[count + 1].at <= event->sample.end)
            count++;
        if (add_sample(timeline, job, event, count, run) < 0)
            return error_no_memory(error);
    }
    return reasons_add(&timeline->reasons, window, run) < 0 ? error_no_memory(error) : 0;
}

static json_t *clock_json(const char *missing, uint64_t error, const struct job *job)
{
    double error_ns = (double)error * job_ns_per_tick(job) * (double)job->repeat;

    return json_pack("{sb so so}", "available", !*missing, "reason", json_text(missing), "error_ns",
                     json_figure(*missing ? NAN : error_ns));
}

static json_t *overhead_json(const struct timeline *timeline, const struct job *job)
{
    double untraced = histogram_percentile(&timeline->untraced, 50) * job_ns_per_tick(job);
    double traced = histogram_percentile(&job->findings.series[0], 50) * job_ns_per_tick(job);

    return json_pack("{so so so so}", "untraced_samples", json_count(timeline->untraced.count),
                     "untraced_p50", json_figure(untraced), "traced_p50", json_figure(traced),
                     "added_ns", json_figure(traced - untraced));
}

static bool add_warnings(const struct coverage *coverage, json_t *warnings)
{
    return (!*coverage->no_kernel ||
            json_push(warnings, json_sprintf("the kernel's clock is missing, so only the guest's "
                                             "and the monitor's were used: %s",
                                             coverage->no_kernel))) &&
           (!coverage->lost ||
            json_push(
                warnings,
                json_sprintf("%zu events were lost, so the exit counts are too low "
                             "and some samples are not split; take a few --samples in many --runs",
                             (size_t)coverage->lost)));
}

static bool conclude(const struct job *job, json_t *result)
{
    const struct timeline *timeline = (const struct timeline *)job->annex;
    const struct coverage *seen = recorder_coverage(timeline->recorder);
    json_t *summary =
        json_pack("{s{so so so so} so so so so}", "clocks", "guest",
                  clock_json("", seen->guest_error, job), "monitor", clock_json("", 0, job),
                  "kernel", clock_json(seen->no_kernel, seen->kernel_error, job), "scheduler",
                  clock_json(seen->no_scheduler, seen->kernel_error, job), "events",
                  json_count(seen->events), "lost_events", json_count(seen->lost), "doorbell_exits",
                  *seen->no_kernel ? json_null() : json_count(timeline->reasons.doorbells),
                  "overhead", overhead_json(timeline, job));

    return json_put(result, "timeline", summary) &&
           (*seen->no_kernel ||
            json_put(result, "exit_reasons", reasons_json(&timeline->reasons, job))) &&
           (!job->settings.breakdown ||
            json_put(result, "breakdown", breakdown_json(&timeline->breakdown, job, seen))) &&
           json_put(result, "tails", tails_json(&timeline->tails, job, seen)) &&
           add_warnings(seen, json_object_get(result, "warnings"));
}

static void reset(struct annex *annex)
{
    struct timeline *timeline = (struct timeline *)annex;

    histogram_free(&timeline->untraced);
    reasons_free(&timeline->reasons);
    breakdown_free(&timeline->breakdown);
    tails_free(&timeline->tails);
    *recorder_coverage(timeline->recorder) = (struct coverage){0};
}

static void release(struct annex *annex)
{
    struct timeline *timeline = (struct timeline *)annex;

    reset(annex);
    recorder_free(timeline->recorder);
    free(timeline);
}

int timeline_attach(struct job *job, struct error *error)
{
    if (!job->settings.breakdown && job->settings.clock != CLOCK_KERNEL)
        return 0;

    struct timeline *timeline = calloc(1, sizeof(*timeline));
    if (!timeline || !(timeline->recorder = recorder_attach(job, read_window, timeline))) {
        free(timeline);
        return error_no_memory(error);
    }
    recorder_compare(timeline->recorder, &timeline->untraced);
    timeline->annex = (struct annex){reset, conclude, release};
    job->annex = &timeline->annex;
    return 0;
}

double timeline_exit_count(const json_t *result, const char *pattern)
{
    const json_t *rows = json_object_get(result, "exit_reasons");
    double count = 0;

    if (!rows || json_number_at(json_object_get(result, "timeline"), "lost_events") > 0)
        return NAN;
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (!fnmatch(pattern, json_text_at(json_array_get(rows, i), "reason"), FNM_CASEFOLD))
            count += json_number_at(json_array_get(rows, i), "count");
    return count;
}
