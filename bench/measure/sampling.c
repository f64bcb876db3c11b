#include "bench/measure/sampling.h"

#include <inttypes.h>
#include <stdlib.h>

#include "vmm/clock.h"

/* The guest reports at least this often, so that the watchdog can tell slow from stuck. */
#define LONGEST_BATCH_NS (100 * NS_PER_MS)
#define SAMPLE_WORDS (sizeof(struct abi_sample) / sizeof(uint64_t))

struct batch sampling_next_batch(const struct run *run, uint32_t role)
{
    const struct job *job = run->job;
    const struct phase *phase = &run->phase;
    const struct run_vcpu *state = &run->vcpus[role];
    struct batch batch = {min_u64(state->quota - state->taken, job->batch_limit), LONGEST_BATCH_NS};
    uint64_t spent_ns = monotonic_ns() - run->started_ns;

    for (const struct observer *each = run->observers; each; each = each->next)
        if (each->batch_limit)
            batch.samples = min_u64(batch.samples, each->batch_limit);
    if (phase->ns && spent_ns < phase->ns)
        batch.ns = min_u64(batch.ns, phase->ns - spent_ns);
    else if (phase->ns)
        batch.samples =
            min_u64(batch.samples, phase->min_samples - min_u64(state->taken, phase->min_samples));

    /* With the monitor's clock the guest reads none, so the pace so far says how many exits fit. */
    if (job->settings.clock == CLOCK_MONITOR && (phase->ns || job->vm.device_delay_ns))
        batch.samples = min_u64(batch.samples, 1 + batch.ns * state->taken / (spent_ns + 1));
    return batch;
}

int sampling_take(struct run *run, uint32_t role, const struct abi_sample *samples, uint64_t count,
                  struct error *error)
{
    const struct probe *probe = run->job->probe;
    struct run_vcpu *state = &run->vcpus[role];
    uint32_t vcpu = run->job->roles[role].vcpu;
    uint64_t longest =
        ns_to_ticks(monotonic_ns() - run->opened_ns + NS_PER_S, run->statistics->counter_hz);

    if (!run->job->roles[role].records ||
        count > min_u64(state->quota - state->taken, ABI_BATCH_SAMPLES))
        return error_failed(error, EPROTO,
                            "vCPU %u reported %" PRIu64
                            " samples, which is not what it was asked for",
                            vcpu, count);
    /* The monitor's clock sees no point inside a sample. */
    size_t timed = run->job->settings.clock == CLOCK_MONITOR ? 1 : ABI_SERIES;
    for (size_t series = 0; series == 0 || (series < timed && probe->series[series]); series++) {
        struct histogram *histogram = &state->series[series];

        if (histogram_add_all(histogram, &samples->ticks[series], SAMPLE_WORDS, count) < 0)
            return error_no_memory(error);
        if (count && histogram->max > longest && !(probe->two_clocks & 1U << series))
            return error_failed(error, EPROTO,
                                "vCPU %u reported a sample of %" PRIu64
                                " ticks, longer than its VM has existed",
                                vcpu, histogram->max);
    }
    state->taken += count;
    return 0;
}

bool sampling_begins(struct run *run)
{
    struct error error;

    if (!run->barrier || !run->phase.timed)
        return false;
    if (barrier_await(run->barrier, STAGE_WARM, &error) < 0) {
        barrier_fail(run->barrier, &error);
        return false;
    }
    pthread_mutex_lock(&run->lock);
    if (!run->entered_ns) {
        run->entered_ns = monotonic_ns();
        run->started_ns = __atomic_load_n(&run->barrier->reached_ns[STAGE_WARM], __ATOMIC_ACQUIRE);
    }
    pthread_mutex_unlock(&run->lock);
    return true;
}

/* How many exits the observers want at a time; zero if none looks at exits. */
static size_t exits_wanted(const struct run *run)
{
    size_t fewest = 0;

    for (const struct observer *each = run->observers; each; each = each->next) {
        size_t own = each->exits_at_a_time ? each->exits_at_a_time : EXIT_LOG_RECORDS;

        if (each->exits && (!fewest || own < fewest))
            fewest = own;
    }
    return fewest;
}

int sampling_open_logs(struct run *run, struct error *error)
{
    if (run->job->settings.clock != CLOCK_MONITOR && !exits_wanted(run))
        return 0;
    for (uint32_t i = 0; i < run->job->busy; i++) {
        struct vcpu *vcpu = run_vcpu(run, i);

        vcpu->log.records = malloc(EXIT_LOG_RECORDS * sizeof(struct exit_record));
        if (!vcpu->log.records)
            return error_no_memory(error);
        for (size_t record = 0; record < EXIT_LOG_RECORDS; record++)
            vcpu->log.records[record].type = EXIT_FAULT; /* takes the page faults now */
        sampling_show_exits(run, vcpu);
    }
    return 0;
}

void sampling_close_logs(struct run *run)
{
    for (uint32_t i = 0; run->vm && i < run->job->busy; i++)
        free(run_vcpu(run, i)->log.records);
}

void sampling_show_exits(struct run *run, struct vcpu *vcpu)
{
    for (const struct observer *each = run->observers; each && vcpu->log.count; each = each->next) {
        if (!each->exits)
            continue;
        pthread_mutex_lock(&run->lock);
        each->exits(each->context, run, vcpu);
        pthread_mutex_unlock(&run->lock);
    }
    vcpu->log.count = 0;
    vcpu->log.limit =
        vcpu->log.records && run->job->settings.clock != CLOCK_MONITOR ? exits_wanted(run) : 0;
}

/* Emptied at each batch, the log does not run full in the middle of a sample. */
void sampling_show_batch(struct run *run, struct vcpu *vcpu, size_t count)
{
    if (!run->observers || !run->phase.timed)
        return;
    sampling_show_exits(run, vcpu);
    pthread_mutex_lock(&run->lock);
    for (const struct observer *each = run->observers; each; each = each->next)
        if (each->batch)
            each->batch(each->context, run, vcpu, count);
    pthread_mutex_unlock(&run->lock);
}
