#include "bench/trace/recorder.h"

#include <stdlib.h>
#include <unistd.h>

#include "bench/trace/merge.h"
#include "vmm/text.h"

static void close_rings(struct recorder *recorder)
{
    for (uint32_t i = 0; i < recorder->run->job->busy; i++)
        ring_close(&recorder->tracks[i].ring);
}

/* Opens a ring for every vCPU or for none, and then `missing` says why. */
static bool open_rings(struct recorder *recorder, const struct tracepoints *tracepoints,
                       char *missing, size_t size)
{
    const struct run *run = recorder->run;
    size_t bytes = RING_BYTES;
    struct error error;

    while (bytes * run->job->busy > ALL_RINGS_BYTES)
        bytes /= 2;
    for (uint32_t i = 0; i < run->job->busy; i++) {
        if (ring_open(&recorder->tracks[i].ring, run->vm->vcpus[run->job->roles[i].vcpu].thread_id,
                      tracepoints, divide_up(bytes, (uint64_t)getpagesize()), &error) < 0) {
            text_append(missing, size, "%s", error.message);
            close_rings(recorder);
            return false;
        }
    }
    return true;
}

/* What was missing in one run is not tried in the next. */
static void start_kernel_clock(struct recorder *recorder)
{
    struct coverage *coverage = &recorder->coverage;
    struct error error;

    if (!*coverage->no_kernel && tracepoints_load(&recorder->tracepoints, &error) < 0)
        text_append(coverage->no_kernel, sizeof(coverage->no_kernel), "%s", error.message);
    if (!*coverage->no_kernel && open_rings(recorder, &recorder->tracepoints, coverage->no_kernel,
                                            sizeof(coverage->no_kernel)))
        return;
    if (!*coverage->no_scheduler)
        open_rings(recorder, NULL, coverage->no_scheduler, sizeof(coverage->no_scheduler));
}

static int on_timing_begins(void *context, struct run *run, struct error *error)
{
    struct recorder *recorder = context;
    struct track *tracks;

    if (!(tracks = calloc(run->job->busy, sizeof(*tracks))))
        return error_no_memory(error);
    recorder->run = run;
    recorder->tracks = tracks;
    start_kernel_clock(recorder);
    recorder->first = anchor_now();
    for (uint32_t i = 0; i < run->job->busy; i++) {
        const struct role *role = &run->job->roles[i];

        if (!run_may_record(run, i))
            continue;
        if (!(tracks[i].runs = malloc(HELD_RUNS * sizeof(*tracks[i].runs))))
            return error_no_memory(error);
        tracks[i].last_return = recorder->first.ticks;
        if (!arch_counter_offset(&run->vm->vcpus[role->vcpu], &tracks[i].offset))
            tracks[i].offset = (struct offset_bounds){INT64_MIN, INT64_MAX};
    }
    return 0;
}

static void stop_recording(void *context, struct run *run)
{
    struct recorder *recorder = context;

    if (recorder->run != run)
        return;
    for (uint32_t i = 0; i < run->job->busy; i++) {
        recorder->coverage.lost += ring_finish(&recorder->tracks[i].ring);
        free(recorder->tracks[i].runs);
    }
    close_rings(recorder);
    free(recorder->tracks);
    free(recorder->events);
    recorder->run = NULL;
    recorder->events = NULL;
    recorder->capacity = 0;
    recorder->failure.code = 0;
}

/* A warm VM may be sampled again, and is then recorded afresh. */
static int on_timing_ended(void *context, struct run *run, struct error *error)
{
    struct recorder *recorder = context;

    merge_rest(recorder);

    int status = recorder->failure.code;
    if (status)
        *error = recorder->failure;
    stop_recording(recorder, run);
    return status;
}

/* Takes a phase like the timed one, with no perf event open and no exit logged. */
static int on_warmed_up(void *context, struct run *run, struct error *error)
{
    struct recorder *recorder = context;
    struct phase untraced = run->timed;

    if (!recorder->untraced)
        return 0;
    untraced.timed = false;
    for (uint32_t i = 0; i < run->job->busy; i++)
        if (run->job->roles[i].records)
            run_vcpu(run, i)->log.limit = 0;
    TRY(run_phase(run, untraced, error));
    return histogram_merge(recorder->untraced, &run->statistics->series[0]) < 0
               ? error_no_memory(error)
               : 0;
}

static void reset(void *context)
{
    ((struct recorder *)context)->coverage = (struct coverage){0};
}

const struct coverage *recorder_attach(struct measurement *measurement, event_reader *read,
                                       void *context, struct histogram *untraced)
{
    struct recorder *recorder = malloc(sizeof(*recorder));

    if (!recorder)
        return NULL;
    *recorder = (struct recorder){
        .observer = {.context = recorder,
                     .batch_limit = BATCH_SAMPLES,
                     .warmed_up = on_warmed_up,
                     .timing_begins = on_timing_begins,
                     .timing_ended = on_timing_ended,
                     .closing = stop_recording,
                     .exits = merge_exits,
                     .batch = merge_batch,
                     .reset = reset,
                     .release = free},
        .read = read,
        .context = context,
        .untraced = untraced,
    };
    measurement_observe(measurement, &recorder->observer);
    return &recorder->coverage;
}
