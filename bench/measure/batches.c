/* Between two batches, on the vCPU's own thread: take its samples, and size the next batch. */
#include <inttypes.h>

#include "bench/measure/session.h"
#include "vmm/clock.h"

/* The guest reports at least this often, so that the watchdog can tell slow from stuck. */
#define LONGEST_BATCH_NS (100 * NS_PER_MS)

static struct seat *seat_of(const struct session *session, const struct vcpu *vcpu)
{
    return &session->seats[session_member(session, vcpu)];
}

/* False if the vCPU's share of the stretch is done. */
bool arm_batch(struct session *session, struct vcpu *vcpu)
{
    const struct stretch *stretch = &session->stretch;
    const struct seat *seat = seat_of(session, vcpu);
    uint64_t samples = min_u64(seat->quota - seat->taken, session->job->batch_limit);
    uint64_t spent_ns = monotonic_ns() - session->started_ns;
    uint64_t ns = LONGEST_BATCH_NS;

    if (stretch->ns && spent_ns < stretch->ns)
        ns = min_u64(ns, stretch->ns - spent_ns);
    else if (stretch->ns)
        samples =
            min_u64(samples, stretch->min_samples - min_u64(seat->taken, stretch->min_samples));

    if (session->job->settings.clock == CLOCK_MONITOR) {
        /* The loop reads no clock, so the pace so far must say how many exits fit. */
        if (stretch->ns || session->job->vm.device_delay_ns)
            samples = min_u64(samples, 1 + ns * seat->taken / (spent_ns + 1));
        vcpu->log.count = 0;
        vcpu->log.limit = samples + 1;
    }
    vcpu->shared->count = 0;
    vcpu->shared->batch_samples = samples;
    vcpu->shared->batch_ticks = ns_to_ticks(ns, session->vm->counter_hz);
    return samples > 0;
}

static uint64_t counter_now(const struct counters *counters, const char *name)
{
    int index = counters_find(counters, name);

    return index < 0 ? 0 : counters->values[counters->list[index].slot];
}

/* A batch is one sample here, so the change in KVM's counters belongs to that wake-up. */
static int sort_wake_up(struct session *session, struct vcpu *vcpu, uint64_t ticks)
{
    struct seat *seat = seat_of(session, vcpu);

    if (counters_find(&vcpu->counters, "halt_wait_ns") < 0)
        return 0;
    TRY(counters_read(&vcpu->counters, &vcpu->error));

    uint64_t polls = counter_now(&vcpu->counters, "halt_successful_poll");
    uint64_t waited_ns = counter_now(&vcpu->counters, "halt_wait_ns");
    enum wake_up how = waited_ns > seat->waited_ns ? WAKE_SLEPT
                       : polls > seat->polls       ? WAKE_POLLED
                                                   : WAKE_NOT_WAITING;

    seat->polls = polls;
    seat->waited_ns = waited_ns;
    return histogram_add(&session->series[how], ticks) < 0 ? error_no_memory(&vcpu->error) : 0;
}

static int take_samples(struct session *session, struct vcpu *vcpu, uint64_t count)
{
    const struct job *job = session->job;
    uint64_t longest =
        ns_to_ticks(monotonic_ns() - session->opened_ns + NS_PER_S, session->vm->counter_hz);

    for (uint64_t i = 0; i < count; i++) {
        const struct abi_sample sample = vcpu->shared->samples[i];

        for (size_t series = 0; series == 0 || (series < ABI_SERIES && job->probe->series[series]);
             series++) {
            if (sample.ticks[series] > longest && !(job->probe->two_clocks & 1U << series))
                return error_failed(&vcpu->error, EPROTO,
                                    "vCPU %u reported a sample of %" PRIu64
                                    " ticks, longer than its VM has existed",
                                    vcpu->index, sample.ticks[series]);
            if (histogram_add(&session->series[series], sample.ticks[series]) < 0)
                return error_no_memory(&vcpu->error);
        }
        if (job->probe->splits_wake_ups)
            TRY(sort_wake_up(session, vcpu, sample.ticks[0]));
    }
    if (session->stretch.timed && job->observer && job->observer->batch)
        job->observer->batch(job->observer->context, session, vcpu, count);
    return 0;
}

/* Takes the samples that are in the vCPU's buffer, whoever put them there. */
static enum action end_batch(struct session *session, struct vcpu *vcpu, uint64_t count)
{
    const struct probe *probe = session->job->probe;

    pthread_mutex_lock(&session->lock);
    int status = take_samples(session, vcpu, count);
    pthread_mutex_unlock(&session->lock);

    if (status < 0 || (probe->after_batch && probe->after_batch(session, vcpu, &vcpu->error) < 0))
        return ACTION_FAULT;
    seat_of(session, vcpu)->taken += count;
    return arm_batch(session, vcpu) ? ACTION_CONTINUE : ACTION_PARK;
}

enum action on_batch_done(void *context, struct vcpu *vcpu)
{
    struct session *session = context;
    const struct seat *seat = seat_of(session, vcpu);
    uint64_t count = vcpu->shared->count;
    bool due = session->job->members[session_member(session, vcpu)].records;

    if (!due || count > min_u64(seat->quota - seat->taken, ABI_BATCH_SAMPLES) ||
        (!count && seat->quota)) {
        error_failed(&vcpu->error, EPROTO,
                     "vCPU %u reported %" PRIu64 " samples, which is not what it was asked for",
                     vcpu->index, count);
        return ACTION_FAULT;
    }
    return end_batch(session, vcpu, count);
}

/* Hands the log to the observer, if there is one, and empties it. */
void show_exits(struct session *session, struct vcpu *vcpu)
{
    const struct observer *observer = session->job->observer;
    bool watched = observer && observer->exits;

    if (watched && vcpu->log.count) {
        pthread_mutex_lock(&session->lock);
        observer->exits(observer->context, session, vcpu);
        pthread_mutex_unlock(&session->lock);
    }
    vcpu->log.count = 0;
    vcpu->log.limit = 0;
    if (watched && session->job->settings.clock != CLOCK_MONITOR)
        vcpu->log.limit = observer->exits_at_a_time
                              ? min_u64(observer->exits_at_a_time, EXIT_LOG_RECORDS)
                              : EXIT_LOG_RECORDS;
}

/* With the monitor's clock, a sample is the gap between two exits of the probe's own. */
static uint64_t samples_from_log(struct vcpu *vcpu)
{
    const struct exit_record *records = vcpu->log.records;
    uint64_t count = 0;

    for (size_t i = 1; i < vcpu->log.count; i++)
        if (records[i - 1].type < EXIT_DEBUG && records[i].type < EXIT_DEBUG)
            vcpu->shared->samples[count++] = (struct abi_sample){
                records[i - 1].returned, {records[i].returned - records[i - 1].returned}};
    return count;
}

enum action on_log_full(void *context, struct vcpu *vcpu)
{
    struct session *session = context;

    if (session->job->settings.clock != CLOCK_MONITOR) {
        show_exits(session, vcpu);
        return ACTION_CONTINUE;
    }

    uint64_t count = samples_from_log(vcpu);
    for (size_t i = 0; i < vcpu->log.count; i++)
        seat_of(session, vcpu)->unsampled += vcpu->log.records[i].type < EXIT_DEBUG;
    seat_of(session, vcpu)->unsampled -= count;
    show_exits(session, vcpu);
    return end_batch(session, vcpu, count);
}
