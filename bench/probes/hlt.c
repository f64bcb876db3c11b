/* Halting and waking. */
#include <stdlib.h>

#include "bench/measure/result.h"
#include "bench/probes/rows.h"
#include "bench/util/durations.h"
#include "bench/util/phrase.h"
#include "vmm/clock.h"
#include "vmm/memory.h"

#define HIGHEST_USUAL_CEILING NS_PER_MS /* of those that the halt-poll study tries */
#define IDLE_SERIES 1                   /* from going idle to running again */

static const struct parameter idle = {
    "idle",
    "how long a vCPU is idle before its wake-up: a time, a range (20us-500us) or @FILE",
    PARAMETER_TIME,
    "50us",
    0,
    NS_PER_S,
    .varies = true,
    .variant_of = &parameter_idle};

static const struct metric idle_count = {"count", .merge = MERGE_MAX, METRIC_INTEGER, "idle_times"};
static const struct metric idle_median = {"median_ns", .merge = MERGE_MAX, .section = "idle_times"};
static const struct metric idle_unit = {"unit", .type = METRIC_TEXT, "idle_times"};
static const struct metric idle_cut = {"shortened", .merge = MERGE_MAX, METRIC_INTEGER,
                                       "idle_times"};

static int configure(struct job *job, struct error *error)
{
    (void)error;
    if (durations_vary(job_text(job, &idle)))
        job->vm.arena_bytes = align_up(MAX_DURATIONS * sizeof(uint64_t), ABI_PAGE_BYTES);
    return 0;
}

/* KVM treats all halts past the ceiling alike, so a very long one need not be sat out. */
static uint64_t past_ceiling(const struct job *job)
{
    return (uint64_t)fmax((double)job->settings.halt_poll_ns, HIGHEST_USUAL_CEILING) * 5 / 4;
}

/* Each run starts further on, so that short runs together cover a long file. */
static void write_table(const struct run *run, const struct durations *times)
{
    const struct vm *vm = run->vm;
    uint64_t *table = (uint64_t *)vm->arena.host;
    uint64_t *count =
        memory_at(vm, image_symbol(&vm->image, "param_", "idle_count", ""), sizeof(*count));
    size_t first = run->number * times->count / run->job->settings.runs;

    for (size_t i = 0; i < times->count; i++) {
        uint64_t ns = times->ns[(first + i) % times->count];

        table[i] = ns_to_ticks(ns == idle.max && times->shortened ? past_ceiling(run->job) : ns,
                               vm->counter_hz);
    }
    *count = times->count;
}

/* So that a reader can check that the file was understood. */
static int note_idle_file(struct run *run, struct error *error)
{
    const char *text = job_text(run->job, &idle);
    struct metrics *metrics = &run->statistics->metrics;
    struct durations times = {0};
    int status = *text == '@' ? durations_load(idle.name, text, idle.max, &times, error) : 0;

    if (status == 0 && times.count) {
        size_t upper = times.count / 2, lower = (times.count - 1) / 2;

        qsort(times.ns, times.count, sizeof(*times.ns), compare_u64);
        metrics_record(metrics, &idle_count, (double)times.count);
        metrics_record(metrics, &idle_median, (double)(times.ns[upper] + times.ns[lower]) / 2);
        metrics_record_text(metrics, &idle_unit, times.unit);
        metrics_record(metrics, &idle_cut, (double)times.shortened);
    }
    free(times.ns);
    return status;
}

static void warn_of_idle_file(struct result *result)
{
    const struct metrics *metrics = &result->statistics->metrics;
    double shortened = metrics_value(metrics, &idle_cut),
           count = metrics_value(metrics, &idle_count);
    double used = (double)result->statistics->series[IDLE_SERIES].count;

    if (shortened > 0)
        add_warning(
            &result->warnings, "idle-shortened",
            "%.0f of the idle times were above %s, and were shortened to %s, past the ceiling "
            "of polling",
            shortened, phrase_time((double)idle.max).text,
            phrase_time((double)past_ceiling(result->job)).text);
    if (used < count)
        add_warning(
            &result->warnings, "idle-uncovered",
            "the runs took %.0f of the file's %.0f idle times, from %zu places spread over it; "
            "raise --time or --runs to cover it",
            used, count, (size_t)result->measurement->run_count);
}

static int prepare(struct run *run, struct error *error)
{
    struct durations times;

    if (!run->job->vm.arena_bytes)
        return 0;

    int status = durations_load(idle.name, job_text(run->job, &idle), idle.max, &times, error);
    if (status == 0)
        write_table(run, &times);
    free(times.ns);
    return status;
}

static const struct metric host_cpu = {"host_cpu_percent", "percent", MERGE_MEAN};

/*
 * The share of its idle periods for which a vCPU's thread had a CPU. Our doorbells lie outside
 * those periods, and the thread never sleeps in one. Time that it spent preempted is no saving, so
 * it cannot have been off the CPU for longer than KVM let it sleep.
 */
static int note_host_cpu(struct run *run, struct error *error)
{
    struct statistics *statistics = run->statistics;
    const struct histogram *periods = &statistics->series[IDLE_SERIES];
    double idle_ns =
        histogram_mean(periods) * (double)periods->count * statistics_ns_per_tick(statistics);
    double off_ns = 0;

    for (uint32_t i = 0; i < run->job->busy; i++)
        if (run->job->roles[i].records)
            off_ns += fmax((double)statistics->timed_ns - (double)statistics->vcpus[i].cpu_ns, 0);
    off_ns = fmin(off_ns, statistics_count(statistics, "kvm.halt_wait_ns"));
    metrics_record(&statistics->metrics, &host_cpu, 100 * fmax(1 - off_ns / idle_ns, 0));
    return note_idle_file(run, error);
}

#define IDLES                                                               \
    .configure = configure, .prepare = prepare, .after_run = note_host_cpu, \
    .conclude = warn_of_idle_file

const struct probe hlt_probes[] = {
    {"hlt.timer", "how late a halted vCPU's timer interrupt is", .path = PATH_HALT | PATH_TIMER,
     .series = {"lateness", "idle_period"}, IDLES,
     .parameters = {&parameter_senders, &idle, &parameter_split}, .needs = {&arch_need_timer},
     .in_default_set = true, .kind = OPERATION_TIMER,
     .evidence = CLAIMS(INTERRUPTS_ARRIVE(), HALTS(),
                        {"guest.clock_reversals", 0, 0, CLAIM_WARNS,
                         "some timers fired early, and count as on time"})},
    {"hlt.wake", "from another vCPU's IPI to the halted vCPU's handler",
     .path = PATH_HALT | PATH_IPI | PATH_UNICAST, .series = {"one_way", "idle_period"}, IDLES,
     .parameters = {&parameter_target, &idle, &parameter_split}, .in_default_set = true,
     .kind = OPERATION_AT_TARGET, .two_clocks = 1U << 0,
     .evidence = CLAIMS(INTERRUPTS_ARRIVE(), HALTS())},
    {"hlt.poll", "from another vCPU's store to a vCPU that polls in place of halting",
     .path = PATH_SHARED_MEMORY, .series = {"one_way", "idle_period"}, IDLES,
     .parameters = {&parameter_target, &idle}, .kind = OPERATION_AT_TARGET, .two_clocks = 1U << 0,
     .evidence = CLAIMS(EXACTLY("guest.handovers", 1, "wake-ups were lost or duplicated"),
                        EXACTLY("guest.interrupts", 0, "the vCPU was interrupted"),
                        {"kvm." ARCH_HALT_EXITS, 0, 0, CLAIM_WARNS, "the vCPU halted"})},
    {0},
};
