/* The way of each VM's findings through shared memory into the job's, and on into its result. */
#include <string.h>

#include "bench/measure/crowd.h"
#include "bench/util/json.h"

#define ENOUGH_OVERLAP 0.8

static struct member *members_of(const struct crowd *crowd, uint32_t index)
{
    return &crowd->members[(size_t)index * (crowd->job->senders + crowd->job->targets)];
}

int crowd_report(struct crowd *crowd, const struct job *copy, struct error *error)
{
    struct vm_report *report = &crowd->reports[copy->vm_index];
    const struct findings *findings = &copy->findings;
    json_t *rest = json_pack("{sO sO sO}", "counters", findings->counters, "metrics",
                             findings->metrics, "warnings", findings->warnings);
    size_t length = json_dumpb(rest, report->text, sizeof(report->text), JSON_COMPACT);

    json_decref(rest);
    if (!length || length >= sizeof(report->text))
        return error_failed(error, ENOSPC, "its counters and metrics do not fit in its report");
    report->counter_hz = copy->host->counter_hz;
    report->findings = *findings;
    for (size_t series = 0; series < SERIES_COUNT; series++) {
        uint64_t **octaves = report->findings.series[series].octaves;

        for (size_t i = 0; i < HISTOGRAM_OCTAVES; i++)
            if (octaves[i])
                octaves[i] = memcpy(report->octaves[series][i], octaves[i],
                                    sizeof(report->octaves[series][i]));
    }
    memcpy(members_of(crowd, copy->vm_index), copy->members,
           (copy->senders + copy->targets) * sizeof(struct member));
    report->complete = true;
    return 0;
}

/* `earlier` is how many objects have gone into `into` before. */
static bool merge_object(json_t *into, json_t *from, size_t earlier)
{
    bool complete = true;
    const char *name;
    json_t *value;

    json_object_foreach(from, name, value) {
        json_t *sum = json_object_get(into, name);

        if (json_is_integer(sum) && json_is_integer(value))
            json_integer_set(sum, json_integer_value(sum) + json_integer_value(value));
        else if (json_is_real(sum) && json_is_real(value))
            json_real_set(sum, (json_real_value(sum) * (double)earlier + json_real_value(value)) /
                                   (double)(earlier + 1));
        else if (json_is_array(sum))
            complete &= json_array_extend(sum, value) == 0;
        else
            complete &= json_object_set(into, name, value) == 0;
    }
    return complete;
}

static bool merge_text(struct job *job, const struct vm_report *report, size_t earlier)
{
    json_t *rest = json_loads(report->text, 0, NULL);
    const json_t *warnings = json_object_get(rest, "warnings");
    bool complete = rest &&
                    merge_object(job->findings.counters, json_object_get(rest, "counters"), 0) &&
                    merge_object(job->findings.metrics, json_object_get(rest, "metrics"), earlier);

    for (size_t i = 0; i < json_array_size(warnings); i++)
        complete &= job_warn(job, "%s", json_string_value(json_array_get(warnings, i))) == 0;
    json_decref(rest);
    return complete;
}

static void merge_member(struct member *into, const struct member *from)
{
    into->samples += from->samples;
    into->cpu_ns += from->cpu_ns;
    for (size_t phase = 0; phase < PHASES; phase++) {
        for (size_t type = 0; type < EXIT_TYPES; type++) {
            into->exits[phase][type].count += from->exits[phase][type].count;
            into->exits[phase][type].in_kvm += from->exits[phase][type].in_kvm;
            into->exits[phase][type].in_monitor += from->exits[phase][type].in_monitor;
        }
    }
}

static bool merge_vm(const struct crowd *crowd, uint32_t index)
{
    struct job *job = crowd->job;
    struct findings *into = &job->findings;
    const struct findings *from = &crowd->reports[index].findings;

    into->operations += from->operations;
    into->paused_ns = max_u64(into->paused_ns, from->paused_ns);
    into->clocks_differ |= from->clocks_differ;
    for (size_t i = 0; i < GUEST_COUNTERS; i++)
        into->tallies[i] += from->tallies[i];
    for (uint32_t i = 0; i < job->senders + job->targets; i++)
        merge_member(&job->members[i], &members_of(crowd, index)[i]);
    for (size_t i = 0; i < SERIES_COUNT; i++)
        if (histogram_merge(&into->series[i], &from->series[i]) < 0)
            return false;
    return merge_text(job, &crowd->reports[index], json_array_size(into->runs) * job->vms + index);
}

double fairness_of(const json_t *rates)
{
    double sum = 0, squares = 0;

    for (size_t i = 0; i < json_array_size(rates); i++) {
        double rate = json_number_value(json_array_get(rates, i));

        sum += rate;
        squares += rate * rate;
    }
    return sum * sum / ((double)json_array_size(rates) * squares);
}

/* Rates count from the opening of the window, so that waiting for a host CPU lowers them. */
static json_t *describe_run(const struct crowd *crowd, uint64_t *window_ns)
{
    uint64_t opened = crowd->reached_ns[STAGE_WARM];
    uint64_t last_start = 0, first_end = UINT64_MAX, last_end = 0, operations = 0;
    json_t *rates = json_array(), *counts = json_array();
    bool complete = true;

    for (uint32_t i = 0; i < crowd->job->vms; i++) {
        const struct vm_report *report = &crowd->reports[i];
        uint64_t own = report->findings.operations;

        last_start = max_u64(last_start, report->started_ns);
        first_end = min_u64(first_end, report->ended_ns);
        last_end = max_u64(last_end, report->ended_ns);
        operations += own;
        complete &= json_push(counts, json_count(own));
        complete &= json_push(
            rates, json_figure((double)own * NS_PER_S / (double)(report->ended_ns - opened)));
    }
    *window_ns = last_end - opened;

    double together_ns = (double)(first_end - min_u64(last_start, first_end));
    return json_finish(json_pack("{so so so so so so so}", "window_ns", json_count(*window_ns),
                                 "start_skew_ns", json_count(last_start - opened), "overlap",
                                 json_figure(together_ns / (double)*window_ns), "ops_per_second",
                                 json_figure((double)operations * NS_PER_S / (double)*window_ns),
                                 "fairness", json_figure(fairness_of(rates)), "vm_operations",
                                 counts, "vm_ops_per_second", rates),
                       complete);
}

/* VMs that ran together are not independent, so a run has one median over them all. */
static json_t *run_median(const struct crowd *crowd)
{
    struct histogram all = {0};
    bool complete = true;

    for (uint32_t i = 0; i < crowd->job->vms; i++)
        complete &= histogram_merge(&all, &crowd->reports[i].findings.series[0]) == 0;

    double median = histogram_percentile(&all, 50) * job_ns_per_tick(crowd->job);
    histogram_free(&all);
    return complete ? json_figure(median) : NULL;
}

int crowd_collect(const struct crowd *crowd, struct error *error)
{
    struct job *job = crowd->job;
    uint64_t window_ns;

    for (uint32_t i = 0; i < job->vms; i++)
        if (!crowd->reports[i].complete)
            return error_failed(error, ECHILD, "VM %u ended without a report", i);
    job->host->counter_hz = crowd->reports[0].counter_hz;
    for (uint32_t i = 0; i < job->vms; i++)
        if (!merge_vm(crowd, i))
            return error_no_memory(error);
    if (!job->findings.crowd)
        job->findings.crowd = json_array();
    if (!json_push(job->findings.crowd, describe_run(crowd, &window_ns)) ||
        !json_push(job->findings.runs, run_median(crowd)))
        return error_no_memory(error);
    job->findings.timed_ns += window_ns;
    return 0;
}

static double mean_over_runs(const json_t *runs, const char *key)
{
    double sum = 0;

    for (size_t i = 0; i < json_array_size(runs); i++)
        sum += json_number_at(json_array_get(runs, i), key);
    return sum / (double)json_array_size(runs);
}

bool crowd_conclude(const struct job *job, json_t *result)
{
    static const char *const means[] = {"fairness", "overlap", "start_skew_ns"};
    const json_t *runs = job->findings.crowd;
    json_t *metrics = json_object_get(result, "metrics");

    if (!runs)
        return true;
    for (size_t i = 0; i < COUNT_OF(means); i++)
        if (!json_put(metrics, means[i], json_figure(mean_over_runs(runs, means[i]))))
            return false;

    double overlap = json_number_at(metrics, "overlap");
    return json_put(result, "crowd", json_deep_copy(runs)) &&
           (overlap >= ENOUGH_OVERLAP ||
            json_push(json_object_get(result, "warnings"),
                      json_sprintf("all VMs were sampling for only %.0f%% of the window; use a "
                                   "longer --time, and no --samples",
                                   100 * overlap)));
}
