/* The counts taken on either side of the timed samples, and their way into a job's findings. */
#include <string.h>

#include "bench/measure/crowd.h"
#include "bench/measure/session.h"
#include "bench/util/json.h"
#include "vmm/arch.h"
#include "vmm/clock.h"
#include "vmm/threads.h"

static struct vcpu *vcpu_of(const struct session *session, uint32_t member)
{
    return &session->vm->vcpus[session->job->members[member].vcpu];
}

/* The vCPU must be parked. */
static void collect_exits(struct session *session, uint32_t member, enum phase phase)
{
    struct exit_totals *into = session->job->members[member].exits[phase];
    struct vcpu *vcpu = vcpu_of(session, member);

    for (size_t type = 0; type < EXIT_TYPES; type++) {
        into[type].count += vcpu->totals[type].count;
        into[type].in_kvm += vcpu->totals[type].in_kvm;
        into[type].in_monitor += vcpu->totals[type].in_monitor;
    }
    memset(vcpu->totals, 0, sizeof(vcpu->totals));
    show_exits(session, vcpu);
}

int accounts_begin(struct session *session, struct error *error)
{
    const struct job *job = session->job;

    for (uint32_t i = 0; i < job->senders + job->targets; i++) {
        struct vcpu *vcpu = vcpu_of(session, i);
        struct seat *seat = &session->seats[i];

        if (job->members[i].records)
            collect_exits(session, i, PHASE_SETUP);
        memcpy(seat->tallies, vcpu->shared->counters, sizeof(seat->tallies));
        seat->unsampled = 0;
        seat->cpu_ns = vcpu_cpu_ns(vcpu);
        TRY(counters_mark(&vcpu->counters, error));
    }
    session->paused_before_ns = session->watchdog.paused_ns;
    return counters_mark(&session->vm->counters, error);
}

static int add_counters(json_t *sums, struct counters *counters, struct error *error)
{
    for (size_t i = 0; i < counters->count; i++) {
        json_t *sum = json_object_get(sums, counters->list[i].name);
        json_int_t value = json_integer_value(sum) + (json_int_t)counters_since_mark(counters, i);

        if (sum ? json_integer_set(sum, value)
                : json_object_set_new(sums, counters->list[i].name, json_integer(value)))
            return error_no_memory(error);
    }
    return 0;
}

static int add_member(struct session *session, uint32_t index, struct error *error)
{
    struct job *job = session->job;
    struct member *member = &job->members[index];
    struct vcpu *vcpu = vcpu_of(session, index);
    const struct seat *seat = &session->seats[index];

    member->samples += seat->taken;
    job->findings.operations += seat->taken * job->repeat + seat->unsampled;
    for (size_t i = 0; i < GUEST_COUNTERS; i++)
        job->findings.tallies[i] += vcpu->shared->counters[i] - seat->tallies[i];
    if (job->probe->two_clocks && index > 0 && !arch_counters_agree(vcpu_of(session, 0), vcpu))
        job->findings.clocks_differ = true;
    collect_exits(session, index, member->records ? PHASE_TIMED : PHASE_SETUP);
    return add_counters(job->findings.counters, &vcpu->counters, error);
}

static int add_samples(struct session *session, struct error *error)
{
    struct job *job = session->job;
    double median = histogram_percentile(&session->series[0], 50) * job_ns_per_tick(job);

    for (size_t i = 0; i < SERIES_COUNT; i++)
        if (histogram_merge(&job->findings.series[i], &session->series[i]) < 0)
            return error_no_memory(error);
    return json_array_append_new(job->findings.runs, json_figure(median)) ? error_no_memory(error)
                                                                          : 0;
}

/*
 * How many senders were sampling at an average moment, on a scale from 0 for one at a time to 1
 * for all of them. Their exit totals must still be those of the timed stretch.
 */
static double sender_overlap(const struct session *session)
{
    uint64_t first = UINT64_MAX, last = 0, sum = 0;

    for (uint32_t i = 0; i < session->job->senders; i++) {
        const struct vcpu *vcpu = vcpu_of(session, i);
        uint64_t busy = 0;

        for (size_t type = 0; type < EXIT_TYPES; type++)
            busy += vcpu->totals[type].in_kvm + vcpu->totals[type].in_monitor;
        if (!busy)
            continue; /* there were fewer samples than senders */
        first = min_u64(first, vcpu->last_exit.returned - busy);
        last = max_u64(last, vcpu->last_exit.returned);
        sum += busy;
    }
    return fmax((double)sum / (double)(last - first) - 1, 0) / (session->job->senders - 1);
}

/* As a mean over the runs. */
static int note_overlap(const struct session *session, struct error *error)
{
    const struct job *job = session->job;
    json_t *metrics = job->findings.metrics;
    double earlier = (double)json_array_size(job->findings.runs);

    if (job->senders < 2 || job_recording_role(job) != ROLE_SENDER)
        return 0;

    double sum = earlier * json_number_at(metrics, "sender_overlap") + sender_overlap(session);
    return json_put(metrics, "sender_overlap", json_real(sum / (earlier + 1)))
               ? 0
               : error_no_memory(error);
}

/* Reads first and stops the other members after, so that their stopping is not counted. */
int accounts_end(struct session *session, struct error *error)
{
    struct job *job = session->job;
    uint32_t members = job->senders + job->targets;

    job->findings.timed_ns += monotonic_ns() - session->started_ns;
    job->findings.paused_ns += session->watchdog.paused_ns - session->paused_before_ns;
    for (uint32_t i = 0; i < members; i++) {
        job->members[i].cpu_ns += vcpu_cpu_ns(vcpu_of(session, i)) - session->seats[i].cpu_ns;
        TRY(counters_read(&vcpu_of(session, i)->counters, error));
    }
    TRY(counters_read(&session->vm->counters, error));
    vm_stop(session->vm);

    TRY(note_overlap(session, error));
    for (uint32_t i = 0; i < members; i++)
        TRY(add_member(session, i, error));
    TRY(add_counters(job->findings.counters, &session->vm->counters, error));
    if (job->observer && job->observer->timing_ended)
        TRY(job->observer->timing_ended(job->observer->context, session, error));
    if (session->crowd)
        TRY(crowd_leave_window(session->crowd, error));
    if (job->probe->after_run)
        TRY(job->probe->after_run(session, error));
    return add_samples(session, error);
}
