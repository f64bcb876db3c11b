#include "bench/measure/lifecycle.h"

#include <stdlib.h>
#include <string.h>

#include "bench/measure/pinning.h"
#include "bench/measure/polling.h"
#include "bench/measure/sampling.h"
#include "bench/measure/snapshot.h"
#include "vmm/clock.h"
#include "vmm/vm.h"

#define DEFAULT_STALL_NS (10 * NS_PER_S)
#define EMULATED_STALL_NS (60 * NS_PER_S)

#define WARM_UP_SHARE 4 /* a quarter as long, or as many samples, as the timed phase */
#define MIN_WARM_UP_SAMPLES 2
#define MAX_WARM_UP_SAMPLES 200
#define SETTLING_SAMPLES 2 /* for each busy vCPU */

/* A shorter sample is repeated, so that one step of the counter is at most 1% of it. */
#define ENOUGH_STEPS 100
#define MAX_REPEAT 65536
#define REPEAT_GROWTH 4

#define TELL_OBSERVERS(run, event, error)                                         \
    for (const struct observer *each = (run)->observers; each; each = each->next) \
        if (each->event)                                                          \
    TRY(each->event(each->context, run, error))

static void set_deadline(struct run *run)
{
    uint64_t timeout_ns = run->job->settings.timeout_ns;

    run->watchdog.deadline_ns = timeout_ns ? monotonic_ns() + timeout_ns : 0;
    run->watchdog.paused_ns = 0;
}

static int boot(struct run *run, struct error *error)
{
    const struct job *job = run->job;

    TRY(pinning_create_vm(run, error));
    if (run->vm) {
        run->statistics->counter_hz = run->vm->counter_hz;
        TRY(sampling_open_logs(run, error));
        TRY(snapshot_open(run, error));
    }
    if (job->probe->prepare)
        TRY(job->probe->prepare(run, error));
    TELL_OBSERVERS(run, opened, error);
    return job->guest->boot(run, error);
}

int run_open(const struct run *wanted, struct run **opened, struct guest_fault *fault,
             struct error *error)
{
    const struct job *job = wanted->job;
    uint64_t stall_ns = job->host->kind.emulated ? EMULATED_STALL_NS : DEFAULT_STALL_NS;
    struct run *run = malloc(sizeof(*run));
    struct statistics *statistics = statistics_new(job->busy);
    struct run_vcpu *vcpus = aligned_alloc(ABI_CACHE_LINE, job->busy * sizeof(*vcpus));

    if (!run || !statistics || !vcpus) {
        free(run);
        free(vcpus);
        statistics_free(statistics);
        return error_no_memory(error);
    }
    *run = *wanted;
    run->vcpus = memset(vcpus, 0, job->busy * sizeof(*vcpus));
    run->statistics = statistics;
    run->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    run->opened_ns = monotonic_ns();
    run->watchdog.stall_ns = job->settings.timeout_ns ? job->settings.timeout_ns : stall_ns;
    run->watchdog.cancel_fd = run->barrier ? run->barrier->cancel_fd : job->host->cancel_fd;
    set_deadline(run);

    int status = boot(run, error);
    if (status < 0)
        run_close(run, fault);
    else
        *opened = run;
    return status;
}

void run_close(struct run *run, struct guest_fault *fault)
{
    if (!run)
        return;

    const struct job *job = run->job;
    bool created = run->vm || run->guest_state;

    run_stop(run);
    if (fault && run->vm)
        *fault = run->vm->fault;
    for (const struct observer *each = run->observers; created && each; each = each->next)
        if (each->closing)
            each->closing(each->context, run);
    if (created && job->probe->release)
        job->probe->release(run);
    if (run->guest_state && job->guest->destroy)
        job->guest->destroy(run);
    sampling_close_logs(run);
    vm_destroy(run->vm);
    free(run->guest_state);
    for (uint32_t i = 0; i < job->busy; i++)
        for (size_t series = 0; series < SERIES_COUNT; series++)
            histogram_free(&run->vcpus[i].series[series]);
    statistics_free(run->statistics);
    free(run->vcpus);
    free(run);
}

/* Shares the quota among the recording vCPUs, the first ones taking the remainder. */
static void share_quota(struct run *run)
{
    const struct job *job = run->job;
    uint64_t left = run->phase.samples;
    uint32_t sharers = job_recording_role(job) == ROLE_TARGET ? job->targets : job->senders;

    for (uint32_t i = 0; i < job->busy; i++) {
        if (!job->roles[i].records)
            continue;
        run->vcpus[i].taken = 0;
        run->vcpus[i].quota = divide_up(left, sharers--);
        left -= run->vcpus[i].quota;
    }
}

static int gather_series(struct run *run, struct error *error)
{
    for (size_t series = 0; series < SERIES_COUNT; series++) {
        histogram_clear(&run->statistics->series[series]);
        for (uint32_t i = 0; i < run->job->busy; i++) {
            if (histogram_merge(&run->statistics->series[series], &run->vcpus[i].series[series]) <
                0)
                return error_no_memory(error);
            histogram_clear(&run->vcpus[i].series[series]);
        }
    }
    return 0;
}

int run_phase(struct run *run, struct phase phase, struct error *error)
{
    const struct guest_kind *guest = run->job->guest;

    run->phase = phase;
    share_quota(run);
    run->entered_ns = 0;
    if (guest->resume)
        guest->resume(run);
    if (phase.timed) {
        TELL_OBSERVERS(run, timing_begins, error);
        TRY(snapshot_begin(run, error));
        if (run->job->probe->on_timing)
            run->job->probe->on_timing(run, true);
    }
    run->started_ns = monotonic_ns();
    if (guest->start)
        TRY(guest->start(run, error));
    if (phase.timed)
        TRY(barrier_reach(run->barrier, STAGE_WARM, error));
    TRY(guest->wait(run, error));
    if (phase.timed && run->job->probe->on_timing)
        run->job->probe->on_timing(run, false);
    if (phase.timed)
        TRY(snapshot_end(run, error));
    return gather_series(run, error);
}

/* Decided in a job's first VM and then kept, so that all its runs measure the same thing. */
static int choose_repeat(struct run *run, struct phase warm_up, struct error *error)
{
    const struct histogram *samples = &run->statistics->series[0];

    run->repeat = 1;
    while (run->repeat < MAX_REPEAT &&
           job_too_short(run->job, histogram_percentile(samples, 50), ENOUGH_STEPS)) {
        run->repeat *= REPEAT_GROWTH;
        TRY(run_phase(run, warm_up, error));
    }
    return 0;
}

static struct phase warm_up_phase(const struct run *run)
{
    const struct job *job = run->job;
    uint64_t each = min_u64(run->timed.samples / WARM_UP_SHARE, MAX_WARM_UP_SAMPLES);
    uint64_t least = max_u64(polling_settling_halts(job), MIN_WARM_UP_SAMPLES);

    if (job->settings.warm_up_ns)
        return (struct phase){MAX_SAMPLES, job->settings.warm_up_ns, least};
    return (struct phase){max_u64(each, least) * job->senders,
                          divide_up(job->settings.time_ns, WARM_UP_SHARE), least};
}

/*
 * A VM that was sampled before needs little. A lone vCPU was parked between two samples, and goes
 * straight on. Of several, one may have been stopped in mid-operation, so that the first samples
 * would include the time since.
 */
int run_warm_up(struct run *run, struct error *error)
{
    const struct job *job = run->job;

    if (!run->sampled || job->settings.warm_up_ns)
        TRY(run_phase(run, warm_up_phase(run), error));
    else if (job->busy > 1)
        TRY(run_phase(run, (struct phase){.samples = SETTLING_SAMPLES * job->busy}, error));
    return run->repeat ? 0 : choose_repeat(run, warm_up_phase(run), error);
}

/* A VM of a group stands still while it waits for the others, or its targets would spin. */
static void stop_in_group(struct run *run)
{
    if (run->barrier)
        run_stop(run);
}

static int sample(struct run *run, struct error *error)
{
    const struct probe *probe = run->job->probe;

    if (run->sampled)
        set_deadline(run);
    statistics_clear(run->statistics);
    host_end_fingerprint(run->job->host);
    stop_in_group(run);
    TRY(barrier_reach(run->barrier, STAGE_BOOTED, error));
    TRY(run_warm_up(run, error));
    run->statistics->repeat = run->repeat;
    TELL_OBSERVERS(run, warmed_up, error);
    stop_in_group(run);
    TRY(run_phase(run, run->timed, error));
    run->sampled = true;
    TELL_OBSERVERS(run, timing_ended, error);
    TRY(barrier_reach(run->barrier, STAGE_SAMPLED, error));
    pinning_check_memory(run);
    return probe->after_run ? probe->after_run(run, error) : 0;
}

int run_sample(struct run *run, struct error *error)
{
    int status = sample(run, error);

    run_stop(run);
    return status;
}
