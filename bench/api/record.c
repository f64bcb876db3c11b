#include "bench/api/record.h"

#include <stdlib.h>

#include "bench/measure/sampling.h"

/* So few samples in a batch that its exits fit in the log, which then never fills in mid-sample. */
#define WATCHED_BATCH_SAMPLES (EXIT_LOG_RECORDS / 4)

/* Room for `count` more items, or NULL. */
static void *extend(struct record *record, struct buffer *buffer, size_t count, size_t item_bytes)
{
    if (!buffer->items || buffer->count + count > buffer->capacity) {
        size_t capacity = 2 * (buffer->count + count) + 1;
        void *items = reallocarray(buffer->items, capacity, item_bytes);

        if (!items) {
            record->out_of_memory = true;
            return NULL;
        }
        buffer->items = items;
        buffer->capacity = capacity;
    }
    buffer->count += count;
    return (char *)buffer->items + (buffer->count - count) * item_bytes;
}

static uint64_t since_open_ns(const struct record *record, const struct vm *vm, uint64_t ticks)
{
    return (uint64_t)((__uint128_t)(ticks - record->opened_at) * NS_PER_S / vm->counter_hz);
}

static void keep_exits(void *context, struct run *run, const struct vcpu *vcpu)
{
    struct record *record = context;
    struct exitlab_exit *kept = extend(record, &record->exits, vcpu->log.count, sizeof(*kept));
    bool records = run->job->roles[run_role(run, vcpu)].records;

    for (size_t i = 0; kept && i < vcpu->log.count; i++) {
        const struct exit_record *logged = &vcpu->log.records[i];

        kept[i] = (struct exitlab_exit){
            .size = sizeof(*kept),
            .result = record->result,
            .type = exit_type_name(logged->type),
            .entered_ns = since_open_ns(record, vcpu->vm, logged->entered),
            .returned_ns = since_open_ns(record, vcpu->vm, logged->returned),
            .vcpu = vcpu->index,
            .timed = records && record->timing,
        };
    }
}

static void keep_batch(void *context, struct run *run, const struct vcpu *vcpu, size_t count)
{
    struct record *record = context;

    if (record->options->flags & EXITLAB_KEEP_SAMPLES) {
        double *kept = extend(record, &record->samples, count, sizeof(*kept));
        double scale = statistics_ns_per_tick(run->statistics);

        for (size_t i = 0; kept && i < count; i++)
            kept[i] = (double)vcpu->shared->samples[i].ticks[0] * scale;
    }
}

/* The recording vCPUs are parked, and their logs hold the warm-up. */
static int timing_begins(void *context, struct run *run, struct error *error)
{
    struct record *record = context;
    const struct job *job = run->job;

    (void)error;
    for (uint32_t i = 0; run->vm && i < job->busy; i++)
        if (job->roles[i].records)
            sampling_show_exits(run, run_vcpu(run, i));
    record->timing = true;
    return 0;
}

static int timing_ended(void *context, struct run *run, struct error *error)
{
    struct record *record = context;

    (void)run;
    record->timing = false;
    record->finished_samples = record->samples.count;
    return record->out_of_memory ? error_no_memory(error) : 0;
}

/* After a run that did not end, the logs still hold its last exits, and its samples are void. */
static void closing(void *context, struct run *run)
{
    struct record *record = context;

    for (uint32_t i = 0; run->vm && i < run->job->busy; i++)
        sampling_show_exits(run, run_vcpu(run, i));
    record->timing = false;
    record->samples.count = record->finished_samples;
}

static void reset(void *context)
{
    struct record *record = context;

    record->samples.count = record->finished_samples = record->exits.count = 0;
    record->out_of_memory = false;
}

static void release(void *context)
{
    struct record *record = context;

    free(record->samples.items);
    free(record->exits.items);
}

int record_attach(struct record *record, struct measurement *measurement, struct error *error)
{
    const struct exitlab_options *options = record->options;

    if (!options->on_exit && !(options->flags & EXITLAB_KEEP_SAMPLES))
        return 0;
    if (measurement->observers)
        return error_input(error,
                           "a breakdown or the kernel's clock takes the samples and exits for "
                           "itself; open without on_exit and EXITLAB_KEEP_SAMPLES");
    record->observer = (struct observer){
        .context = record,
        .batch_limit = options->on_exit ? WATCHED_BATCH_SAMPLES : 0,
        .timing_begins = timing_begins,
        .timing_ended = timing_ended,
        .closing = closing,
        .exits = options->on_exit ? keep_exits : NULL,
        .batch = keep_batch,
        .reset = reset,
        .release = release,
    };
    measurement_observe(measurement, &record->observer);
    return 0;
}

void record_deliver(struct record *record)
{
    const struct exitlab_options *options = record->options;
    const struct exitlab_exit *exits = record->exits.items;

    for (size_t i = 0; i < record->exits.count; i++)
        options->on_exit(options->context, &exits[i]);
    record->exits.count = 0;
}
