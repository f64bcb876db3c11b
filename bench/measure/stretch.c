/* The course of a run, on the controlling thread: warm up, choose the batching, time. */
#include "bench/measure/session.h"
#include "vmm/clock.h"
#include "vmm/threads.h"

#define MIN_TIMED_SAMPLES 8
#define WARM_UP_SHARE 4 /* a quarter as long, or as many samples, as the timed stretch */
#define MIN_WARM_UP_SAMPLES 2
#define MAX_WARM_UP_SAMPLES 200

/* In steps of the counter: a sample shorter than the first is repeated until it is the second. */
#define TOO_FEW_STEPS 8
#define ENOUGH_STEPS 100
#define MAX_REPEAT 65536
#define REPEAT_GROWTH 4

/* Shares the quota among the recording vCPUs, the first ones taking the remainder. */
static void share_quota(struct session *session)
{
    const struct job *job = session->job;
    uint64_t left = session->stretch.samples;
    uint32_t sharers = job->probe->target_records ? job->targets : job->senders;

    for (uint32_t i = 0; i < job->senders + job->targets; i++) {
        if (!job->members[i].records)
            continue;
        session->seats[i].taken = 0;
        session->seats[i].quota = divide_up(left, sharers--);
        left -= session->seats[i].quota;
    }
}

int stretch_start(struct session *session, const struct stretch *stretch, struct error *error)
{
    const struct job *job = session->job;
    const struct observer *observer = job->observer;
    uint32_t members = job->senders + job->targets;

    session->stretch = *stretch;
    share_quota(session);
    for (size_t i = 0; i < SERIES_COUNT; i++)
        histogram_free(&session->series[i]);
    for (uint32_t i = 0; i < members; i++)
        if (!job->members[i].records)
            vcpu_resume(&session->vm->vcpus[job->members[i].vcpu], false);
    if (stretch->timed && observer && observer->timing_begins)
        TRY(observer->timing_begins(observer->context, session, error));
    if (stretch->timed)
        TRY(accounts_begin(session, error));

    session->started_ns = monotonic_ns();
    for (uint32_t i = 0; i < members; i++) {
        struct vcpu *vcpu = &session->vm->vcpus[job->members[i].vcpu];

        if (job->members[i].records && (arm_batch(session, vcpu) || !stretch->samples))
            vcpu_resume(vcpu, true);
    }
    return 0;
}

int stretch_finish(struct session *session, struct error *error)
{
    TRY(vm_wait(session->vm, &session->watchdog, error));
    return session->stretch.timed ? accounts_end(session, error) : 0;
}

static int run_stretch(struct session *session, const struct stretch *stretch, struct error *error)
{
    TRY(stretch_start(session, stretch, error));
    return stretch_finish(session, error);
}

struct stretch session_timed_stretch(const struct session *session)
{
    const struct settings *settings = &session->job->settings;

    if (settings->samples)
        return (struct stretch){.samples = settings->samples, .timed = true};
    return (struct stretch){MAX_SAMPLES, settings->time_ns, MIN_TIMED_SAMPLES, true};
}

/* Decided in a job's first VM and then kept, so that all its runs measure the same thing. */
static int choose_repeat(struct session *session, const struct stretch *warm_up,
                         struct error *error)
{
    double step = (double)session->job->host->counter_step;
    uint64_t repeat = 1;

    for (double wanted = TOO_FEW_STEPS;
         histogram_percentile(&session->series[0], 50) < wanted * step && repeat < MAX_REPEAT;
         wanted = ENOUGH_STEPS) {
        session->vm->boot->repeat = repeat *= REPEAT_GROWTH;
        TRY(run_stretch(session, warm_up, error));
    }
    session->job->repeat = repeat;
    return 0;
}

int session_warm_up(struct session *session, struct error *error)
{
    const struct job *job = session->job;
    const struct settings *settings = &job->settings;
    uint64_t each = settings->samples ? settings->samples / WARM_UP_SHARE : MAX_WARM_UP_SAMPLES;
    struct stretch warm_up = {
        .samples = min_u64(max_u64(each, MIN_WARM_UP_SAMPLES), MAX_WARM_UP_SAMPLES) * job->senders,
        .ns = divide_up(settings->time_ns, WARM_UP_SHARE),
        .min_samples = MIN_WARM_UP_SAMPLES,
    };

    if (settings->warm_up_ns)
        warm_up = (struct stretch){MAX_SAMPLES, settings->warm_up_ns, MIN_WARM_UP_SAMPLES};
    TRY(run_stretch(session, &warm_up, error));
    if (!job->repeat)
        TRY(choose_repeat(session, &warm_up, error));
    if (job->observer && job->observer->warmed_up)
        TRY(job->observer->warmed_up(job->observer->context, session, error));
    return 0;
}

int session_run(struct session *session, struct error *error)
{
    struct stretch timed = session_timed_stretch(session);
    int status = session_warm_up(session, error);

    if (status == 0)
        status = run_stretch(session, &timed, error);
    vm_stop(session->vm);
    return status;
}
