#include "bench/trace/recorder.h"

#include <stdlib.h>
#include <unistd.h>

#include "bench/measure/sampling.h"
#include "bench/trace/calibration.h"
#include "bench/trace/ring.h"
#include "vmm/text.h"

/* A ring holds some 50 events for each sample of a batch. */
#define BATCH_SAMPLES 128
#define RING_BYTES (512 * KIB)
#define ALL_RINGS_BYTES (32 * MIB)
#define HELD_RUNS (2 * EXIT_LOG_RECORDS)

/* What is kept for one vCPU that takes part. */
struct track {
    struct ring ring;
    struct offset_bounds offset;
    struct event switched_out;
    struct exit_record *runs; /* calls of KVM_RUN since the last batch; if it records */
    size_t run_count;
    uint64_t last_return;
    bool runs_lost;
};

struct recorder {
    struct observer observer;
    event_reader *read;
    void *context;
    struct coverage coverage;

    struct tracepoints tracepoints;

    /* While a VM is being recorded. */
    struct run *run;
    struct track *tracks;
    struct anchor first, last; /* when every ring was open, and after the latest batch */
    struct event *events;      /* the batch; the rings' and logs' sizes bound it */
    size_t count, capacity;
    struct error failure; /* its code is zero until something fails */
};

static void add(struct recorder *recorder, struct event event)
{
    if (recorder->count == recorder->capacity) {
        size_t capacity = 2 * recorder->capacity + BATCH_SAMPLES;
        struct event *events = reallocarray(recorder->events, capacity, sizeof(*events));

        if (!events) {
            error_no_memory(&recorder->failure);
            return;
        }
        recorder->events = events;
        recorder->capacity = capacity;
    }
    recorder->events[recorder->count++] = event;
}

/* False if the thread's earlier state is unknown. */
static bool decode_switch(struct track *track, const struct ring_record *record,
                          struct event *event)
{
    const struct event left = track->switched_out;

    event->kind =
        record->header.misc & PERF_RECORD_MISC_SWITCH_OUT ? EVENT_SWITCH_OUT : EVENT_SWITCH_IN;
    event->thread.cpu = record->cpu;
    if (event->kind == EVENT_SWITCH_OUT) {
        event->thread.preempted = record->header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
        track->switched_out = *event;
        return true;
    }
    event->thread.since = left.at;
    event->thread.preempted = left.thread.preempted;
    event->thread.migrated = left.thread.cpu != record->cpu;
    track->switched_out.at = 0;
    return left.at != 0;
}

/* False if events were lost. */
static bool add_ring(struct recorder *recorder, uint32_t role)
{
    struct track *track = &recorder->tracks[role];
    uint32_t vcpu = recorder->run->job->roles[role].vcpu;
    bool whole = ring_refresh(&track->ring);
    struct ring_record record;
    uint64_t at = 0;

    while (ring_next(&track->ring, &record)) {
        at = anchors_convert(recorder->first, recorder->last, record.ns);

        struct event event = {.at = at, .vcpu = vcpu};
        bool known = record.header.type == PERF_RECORD_SAMPLE
                         ? tracepoints_decode(&recorder->tracepoints, recorder->run->vm, record.raw,
                                              min_u64(record.raw_bytes, sizeof(record.raw)), &event)
                         : decode_switch(track, &record, &event);

        /* Enabling a tracepoint interrupts every CPU, which is no part of the measurement. */
        if (known && record.ns >= recorder->first.ns)
            add(recorder, event);
    }
    if (!whole) {
        add(recorder, (struct event){at, EVENT_LOST, vcpu});
        track->switched_out.at = 0;
    }
    return whole;
}

/* The exit that ends a batch is seen twice: as the last exit, and later in the log. */
static void hold_runs(struct recorder *recorder, struct track *track,
                      const struct exit_record *runs, size_t count)
{
    for (size_t i = 0; track->runs && i < count; i++) {
        if (runs[i].returned <= track->last_return)
            continue;
        track->last_return = runs[i].returned;
        if (track->run_count < HELD_RUNS) {
            track->runs[track->run_count++] = runs[i];
        } else {
            track->runs_lost = true;
            recorder->coverage.lost++;
        }
    }
}

static void add_runs(struct recorder *recorder, struct track *track, uint32_t vcpu)
{
    for (size_t i = 0; i < track->run_count; i++) {
        const struct exit_record *call = &track->runs[i];

        add(recorder, (struct event){call->entered, EVENT_RUN, vcpu});
        add(recorder, (struct event){call->returned, EVENT_RETURN, vcpu, .returned = call->type});
    }
    if (track->runs_lost)
        add(recorder, (struct event){track->runs[HELD_RUNS - 1].returned, EVENT_LOST, vcpu});
    track->run_count = 0;
    track->runs_lost = false;
}

/*
 * The guest read its counter after it was entered for this batch, and again before it left. The
 * batch must hold this vCPU's events only; `exact` says that none of the kernel's is missing.
 */
static void calibrate_guest(struct recorder *recorder, struct track *track, const struct vcpu *vcpu,
                            bool exact)
{
    uint64_t slack = recorder->coverage.kernel_error;
    uint64_t entered = track->runs[0].entered, left = vcpu->last_exit.returned;
    bool first_entry = true;

    for (size_t i = 0; exact && i < recorder->count; i++) {
        const struct event *event = &recorder->events[i];

        if (event->kind == EVENT_ENTRY && first_entry) {
            entered = max_u64(entered, event->at - slack);
            first_entry = false;
        } else if (event->kind == EVENT_EXIT) {
            left = min_u64(vcpu->last_exit.returned, event->at + slack);
        }
    }
    track->offset = offset_narrow(
        track->offset, (struct offset_bounds){(int64_t)(vcpu->shared->called_at - left),
                                              (int64_t)(vcpu->shared->resumed_at - entered)});
    recorder->coverage.guest_error =
        max_u64(recorder->coverage.guest_error, offset_error(track->offset));
}

static void add_samples(struct recorder *recorder, const struct vcpu *vcpu, size_t count,
                        uint64_t offset)
{
    const struct job *job = recorder->run->job;
    int arrival = arrival_series(job->probe);

    for (size_t i = 0; i < count; i++) {
        const struct abi_sample sample = vcpu->shared->samples[i];
        uint64_t start = sample.start - offset;
        struct event event = {start, EVENT_SAMPLE, vcpu->index,
                              .sample.end = start + sample.ticks[0]};

        if (arrival >= 0 && sample.ticks[arrival])
            event.sample.arrival = start + min_u64(sample.ticks[arrival], sample.ticks[0]);
        add(recorder, event);
    }
}

static int by_time(const void *left, const void *right)
{
    const struct event *a = left, *b = right;

    if (a->at != b->at)
        return a->at < b->at ? -1 : 1;
    return (int)a->kind - (int)b->kind;
}

static void open_batch(struct recorder *recorder)
{
    recorder->count = 0;
    recorder->last = anchor_now();
    recorder->coverage.kernel_error = max_u64(recorder->coverage.kernel_error,
                                              max_u64(recorder->first.error, recorder->last.error));
}

static void deliver_batch(struct recorder *recorder, const struct vcpu *vcpu)
{
    const struct run *run = recorder->run;

    for (uint32_t i = 0; i < run->job->busy; i++)
        if (!run->job->roles[i].records || run->job->probe->kind == OPERATION_TASK)
            add_ring(recorder, i);
    if (!recorder->count || recorder->failure.code)
        return;
    qsort(recorder->events, recorder->count, sizeof(*recorder->events), by_time);
    recorder->coverage.events += recorder->count;
    recorder->read(recorder->context,
                   &(struct event_batch){run, vcpu, recorder->events, recorder->count},
                   &recorder->failure);
}

static void on_exits(void *context, struct run *run, const struct vcpu *vcpu)
{
    struct recorder *recorder = context;

    /* The log of the warm-up is shown after timing has begun; hold_runs() drops it by its times. */
    if (recorder->run == run)
        hold_runs(recorder, &recorder->tracks[run_role(run, vcpu)], vcpu->log.records,
                  vcpu->log.count);
}

static void on_batch(void *context, struct run *run, const struct vcpu *vcpu, size_t count)
{
    struct recorder *recorder = context;
    uint32_t role = run_role(run, vcpu);
    struct track *track = &recorder->tracks[role];
    bool by_guest = run->job->settings.clock != CLOCK_MONITOR;

    hold_runs(recorder, track, &vcpu->last_exit, 1);
    open_batch(recorder);

    bool whole = add_ring(recorder, role);
    if (by_guest)
        calibrate_guest(recorder, track, vcpu, whole);
    add_runs(recorder, track, vcpu->index);
    add_samples(recorder, vcpu, count, by_guest ? offset_middle(track->offset) : 0);
    deliver_batch(recorder, vcpu);
}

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
        if (ring_open(&recorder->tracks[i].ring, run_vcpu(run, i)->thread_id,
                      tracepoints ? tracepoints->ids : NULL, tracepoints ? TRACEPOINTS : 0,
                      divide_up(bytes, (uint64_t)getpagesize()), &error) < 0) {
            text_append(missing, size, "%s", error.message);
            close_rings(recorder);
            return false;
        }
        ring_switch(&recorder->tracks[i].ring, true);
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
    struct track *tracks = calloc(run->job->busy, sizeof(*tracks));

    if (!tracks)
        return error_no_memory(error);
    recorder->run = run;
    recorder->tracks = tracks;
    start_kernel_clock(recorder);
    recorder->first = anchor_now();
    for (uint32_t i = 0; i < run->job->busy; i++) {

        if (!run_may_record(run, i))
            continue;
        if (!(tracks[i].runs = malloc(HELD_RUNS * sizeof(*tracks[i].runs))))
            return error_no_memory(error);
        tracks[i].last_return = recorder->first.ticks;
        if (!arch_counter_offset(run_vcpu(run, i), &tracks[i].offset))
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

    open_batch(recorder);
    deliver_batch(recorder, NULL);

    int status = recorder->failure.code;
    if (status)
        *error = recorder->failure;
    stop_recording(recorder, run);
    return status;
}

static void reset(void *context)
{
    ((struct recorder *)context)->coverage = (struct coverage){0};
}

const struct coverage *recorder_attach(struct measurement *measurement, event_reader *read,
                                       void *context)
{
    struct recorder *recorder = malloc(sizeof(*recorder));

    if (!recorder)
        return NULL;
    *recorder = (struct recorder){
        .observer = {.context = recorder,
                     .batch_limit = BATCH_SAMPLES,

                     .timing_begins = on_timing_begins,
                     .timing_ended = on_timing_ended,
                     .closing = stop_recording,
                     .exits = on_exits,
                     .batch = on_batch,
                     .reset = reset,
                     .release = free},
        .read = read,
        .context = context,

    };
    measurement_observe(measurement, &recorder->observer);
    return &recorder->coverage;
}
