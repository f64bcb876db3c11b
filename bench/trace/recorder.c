/* The observer that follows a job's VMs: what it opens for the timed samples, and closes after. */
#include "bench/trace/recorder.h"

#include <stdlib.h>
#include <unistd.h>

#include "vmm/text.h"

static void close_rings(struct recorder *recorder)
{
    for (uint32_t i = 0; i < member_count(recorder->session); i++)
        ring_close(&recorder->tracks[i].ring);
}

/* All or none. If none, `missing` says why. */
static bool open_rings(struct recorder *recorder, const struct tracepoints *tracepoints,
                       char *missing, size_t size)
{
    const struct session *session = recorder->session;
    size_t bytes = RING_BYTES;
    struct error error;

    while (bytes * member_count(session) > ALL_RINGS_BYTES)
        bytes /= 2;
    for (uint32_t i = 0; i < member_count(session); i++) {
        if (ring_open(&recorder->tracks[i].ring,
                      session->vm->vcpus[session->job->members[i].vcpu].thread_id, tracepoints,
                      divide_up(bytes, (uint64_t)getpagesize()), &error) < 0) {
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

    if (!*coverage->no_kernel && tracepoints_load(recorder->tracepoints, &error) < 0)
        text_append(coverage->no_kernel, sizeof(coverage->no_kernel), "%s", error.message);
    if (!*coverage->no_kernel && open_rings(recorder, recorder->tracepoints, coverage->no_kernel,
                                            sizeof(coverage->no_kernel)))
        return;
    if (!*coverage->no_scheduler)
        open_rings(recorder, NULL, coverage->no_scheduler, sizeof(coverage->no_scheduler));
}

static int on_timing_begins(void *context, struct session *session, struct error *error)
{
    struct recorder *recorder = context;
    struct track *tracks;

    if (recorder->session)
        return error_unsupported(error, "a timeline follows one VM at a time; leave out "
                                        "--breakdown and --clock kernel");
    if (!(tracks = calloc(member_count(session), sizeof(*tracks))))
        return error_no_memory(error);
    recorder->session = session;
    recorder->tracks = tracks;
    if (!(recorder->tracepoints = calloc(1, sizeof(*recorder->tracepoints))))
        return error_no_memory(error);
    start_kernel_clock(recorder);
    recorder->first = anchor_now();
    for (uint32_t i = 0; i < member_count(session); i++) {
        const struct member *member = &session->job->members[i];

        if (!member->records)
            continue;
        if (!(tracks[i].runs = malloc(HELD_RUNS * sizeof(*tracks[i].runs))))
            return error_no_memory(error);
        tracks[i].last_return = recorder->first.ticks;
        if (!arch_counter_offset(&session->vm->vcpus[member->vcpu], &tracks[i].offset))
            tracks[i].offset = (struct offset_bounds){INT64_MIN, INT64_MAX};
    }
    return 0;
}

static int on_timing_ended(void *context, struct session *session, struct error *error)
{
    struct recorder *recorder = context;

    (void)session;
    window_flush(recorder);
    if (recorder->failure.code)
        *error = recorder->failure;
    return recorder->failure.code;
}

static void on_closing(void *context, struct session *session)
{
    struct recorder *recorder = context;

    if (recorder->session != session)
        return;
    for (uint32_t i = 0; i < member_count(session); i++) {
        recorder->coverage.lost += ring_finish(&recorder->tracks[i].ring);
        free(recorder->tracks[i].runs);
    }
    close_rings(recorder);
    free(recorder->tracks);
    free(recorder->tracepoints);
    free(recorder->events);
    recorder->session = NULL;
    recorder->tracepoints = NULL;
    recorder->events = NULL;
    recorder->capacity = 0;
    recorder->failure.code = 0;
}

/* The timed stretch's twin, with no perf event open and no exit logged. */
static int on_warmed_up(void *context, struct session *session, struct error *error)
{
    struct recorder *recorder = context;
    struct stretch twin = session_timed_stretch(session);

    if (!recorder->untraced)
        return 0;
    twin.timed = false;
    for (uint32_t i = 0; i < member_count(session); i++)
        if (session->job->members[i].records)
            session->vm->vcpus[session->job->members[i].vcpu].log.limit = 0;
    TRY(stretch_start(session, &twin, error));
    TRY(stretch_finish(session, error));
    return histogram_merge(recorder->untraced, &session->series[0]) < 0 ? error_no_memory(error)
                                                                        : 0;
}

struct recorder *recorder_attach(struct job *job, window_reader *read, void *context)
{
    struct recorder *recorder = malloc(sizeof(*recorder));

    if (!recorder)
        return NULL;
    *recorder = (struct recorder){
        .observer = {.context = recorder,
                     .warmed_up = on_warmed_up,
                     .timing_begins = on_timing_begins,
                     .timing_ended = on_timing_ended,
                     .closing = on_closing,
                     .batch = window_on_batch,
                     .exits = window_on_exits},
        .read = read,
        .context = context,
    };
    job->observer = &recorder->observer;
    job->batch_limit = min_u64(job->batch_limit, BATCH_SAMPLES);
    return recorder;
}

void recorder_free(struct recorder *recorder)
{
    free(recorder);
}

struct coverage *recorder_coverage(struct recorder *recorder)
{
    return &recorder->coverage;
}

void recorder_compare(struct recorder *recorder, struct histogram *untraced)
{
    recorder->untraced = untraced;
}
