/* Raw samples and exit records: copied between batches, and handed over once the VM has stopped. */
#include <stdlib.h>

#include "bench/api/handle.h"

/* So few samples in a batch that its exits fit in the log, which then never fills in mid-sample. */
#define WATCHED_BATCH_SAMPLES (EXIT_LOG_RECORDS / 4)

/* Room for `count` more items, or NULL. */
static void *extend(struct entry *entry, struct buffer *buffer, size_t count, size_t item_bytes)
{
    if (!buffer->items || buffer->count + count > buffer->capacity) {
        size_t capacity = 2 * (buffer->count + count) + 1;
        void *items = reallocarray(buffer->items, capacity, item_bytes);

        if (!items) {
            entry->out_of_memory = true;
            return NULL;
        }
        buffer->items = items;
        buffer->capacity = capacity;
    }
    buffer->count += count;
    return (char *)buffer->items + (buffer->count - count) * item_bytes;
}

static uint64_t since_open_ns(const struct exitlab *lab, uint64_t ticks)
{
    return (uint64_t)((__uint128_t)(ticks - lab->opened_at) * NS_PER_S / lab->host.counter_hz);
}

static void keep_exits(void *context, struct session *session, const struct vcpu *vcpu)
{
    struct entry *entry = context;
    struct exitlab_exit *kept = extend(entry, &entry->exits, vcpu->log.count, sizeof(*kept));
    bool records = entry->job->members[session_member(session, vcpu)].records;

    for (size_t i = 0; kept && i < vcpu->log.count; i++) {
        const struct exit_record *record = &vcpu->log.records[i];

        kept[i] = (struct exitlab_exit){
            .size = sizeof(*kept),
            .result = (size_t)(entry - entry->lab->entries),
            .type = exit_type_name(record->type),
            .entered_ns = since_open_ns(entry->lab, record->entered),
            .returned_ns = since_open_ns(entry->lab, record->returned),
            .vcpu = vcpu->index,
            .timed = records && entry->timing,
        };
    }
}

static void keep_batch(void *context, struct session *session, const struct vcpu *vcpu,
                       size_t count)
{
    struct entry *entry = context;

    if (entry->lab->options.flags & EXITLAB_KEEP_SAMPLES) {
        double *kept = extend(entry, &entry->samples, count, sizeof(*kept));
        double scale = job_ns_per_tick(entry->job);

        for (size_t i = 0; kept && i < count; i++)
            kept[i] = (double)vcpu->shared->samples[i].ticks[0] * scale;
    }
    if (entry->observer.exits) {
        keep_exits(entry, session, vcpu);
        session->vm->vcpus[vcpu->index].log.count = 0;
    }
}

/* The recording vCPUs are parked, and their logs hold the warm-up. */
static int timing_begins(void *context, struct session *session, struct error *error)
{
    struct entry *entry = context;
    const struct job *job = entry->job;

    (void)error;
    for (uint32_t i = 0; i < job->senders + job->targets; i++)
        if (job->members[i].records)
            show_exits(session, &session->vm->vcpus[job->members[i].vcpu]);
    entry->timing = true;
    return 0;
}

static int timing_ended(void *context, struct session *session, struct error *error)
{
    struct entry *entry = context;

    (void)session;
    entry->timing = false;
    entry->finished_samples = entry->samples.count;
    return entry->out_of_memory ? error_no_memory(error) : 0;
}

/* After a run that did not end, the logs still hold its last exits, and its samples are void. */
static void closing(void *context, struct session *session)
{
    struct entry *entry = context;

    for (uint32_t i = 0; i < session->vm->vcpu_count; i++)
        show_exits(session, &session->vm->vcpus[i]);
    entry->timing = false;
    entry->samples.count = entry->finished_samples;
    entry_deliver(entry);
}

int entry_watch(struct entry *entry, struct error *error)
{
    const struct exitlab_options *options = &entry->lab->options;

    if (!options->on_exit && !(options->flags & EXITLAB_KEEP_SAMPLES))
        return 0;
    if (entry->job->observer)
        return error_input(error,
                           "a breakdown or the kernel's clock takes the samples and exits for "
                           "itself; open without on_exit and EXITLAB_KEEP_SAMPLES");
    entry->observer = (struct observer){
        .context = entry,
        .timing_begins = timing_begins,
        .timing_ended = timing_ended,
        .closing = closing,
        .batch = keep_batch,
        .exits = options->on_exit ? keep_exits : NULL,
    };
    entry->job->observer = &entry->observer;
    if (options->on_exit)
        entry->job->batch_limit = min_u64(entry->job->batch_limit, WATCHED_BATCH_SAMPLES);
    return 0;
}

void entry_deliver(struct entry *entry)
{
    const struct exitlab_options *options = &entry->lab->options;
    const struct exitlab_exit *exits = entry->exits.items;

    for (size_t i = 0; i < entry->exits.count; i++)
        options->on_exit(options->context, &exits[i]);
    entry->exits.count = 0;
}
