#include "bench/measure/snapshot.h"

#include <string.h>

#include "bench/measure/sampling.h"
#include "vmm/arch.h"
#include "vmm/clock.h"
#include "vmm/threads.h"

const struct metric metric_sender_overlap = {"sender_overlap", "share", MERGE_MEAN};

int snapshot_open(struct run *run, struct error *error)
{
    struct vm *vm = run->vm;

    for (uint32_t i = 0; i < run->job->busy; i++)
        TRY(counters_open(&run_vcpu(run, i)->counters, vm->kvm, run_vcpu(run, i)->fd, error));
    return counters_open(&vm->counters, vm->kvm, vm->fd, error);
}

/* The vCPU must be parked. */
static void move_exits(struct run *run, struct vcpu *vcpu, struct exit_totals *into)
{
    exit_totals_add(into, vcpu->totals);
    memset(vcpu->totals, 0, sizeof(vcpu->totals));
    sampling_show_exits(run, vcpu);
}

int snapshot_begin(struct run *run, struct error *error)
{
    for (uint32_t i = 0; i < run->job->busy; i++) {
        struct run_vcpu *state = &run->vcpus[i];

        state->unsampled = 0;
        if (state->guest_counters)
            memcpy(state->guest_before, state->guest_counters, sizeof(state->guest_before));
        if (!run->vm)
            continue;
        if (run_may_record(run, i))
            move_exits(run, run_vcpu(run, i), run->statistics->vcpus[i].setup);
        state->cpu_ns_before = vcpu_cpu_ns(run_vcpu(run, i));
        TRY(counters_mark(&run_vcpu(run, i)->counters, error));
    }
    run->statistics->paused_ns = run->watchdog.paused_ns;
    return run->vm ? counters_mark(&run->vm->counters, error) : 0;
}

/* The senders' exit totals must still be those of the timed phase. */
static double sender_overlap(const struct run *run)
{
    uint64_t first = UINT64_MAX, last = 0, sum = 0;

    for (uint32_t i = 0; i < run->job->senders; i++) {
        const struct vcpu *vcpu = run_vcpu(run, i);
        uint64_t busy = 0;

        for (size_t type = 0; type < EXIT_TYPES; type++)
            busy += vcpu->totals[type].in_kvm + vcpu->totals[type].in_monitor;
        if (!busy)
            continue; /* there were fewer samples than senders */
        first = min_u64(first, vcpu->last_exit.returned - busy);
        last = max_u64(last, vcpu->last_exit.returned);
        sum += busy;
    }
    return fmax((double)sum / (double)(last - first) - 1, 0) / (run->job->senders - 1);
}

static int read_counters(struct run *run, struct error *error)
{
    for (uint32_t i = 0; i < run->job->busy; i++) {
        struct vcpu *vcpu = run_vcpu(run, i);

        run->statistics->vcpus[i].cpu_ns = vcpu_cpu_ns(vcpu) - run->vcpus[i].cpu_ns_before;
        TRY(counters_read(&vcpu->counters, error));
    }
    return counters_read(&run->vm->counters, error);
}

/* The VM must be stopped. */
static int add_vm(struct run *run, struct error *error)
{
    const struct job *job = run->job;
    struct statistics *statistics = run->statistics;

    if (job->senders > 1 && job_recording_role(job) == ROLE_SENDER)
        metrics_record(&statistics->metrics, &metric_sender_overlap, sender_overlap(run));
    for (uint32_t i = 0; i < job->busy; i++) {
        struct vcpu_statistics *own = &statistics->vcpus[i];
        struct vcpu *vcpu = run_vcpu(run, i);

        if (job->probe->two_clocks && i > 0 && !arch_counters_agree(run_vcpu(run, 0), vcpu))
            statistics->clocks_differ = true;
        move_exits(run, vcpu, run_may_record(run, i) ? own->timed : own->setup);
        TRY(statistics_add_kvm(statistics, &vcpu->counters, job->roles[i].role, error));
    }
    return statistics_add_kvm(statistics, &run->vm->counters, ROLE_IDLE, error);
}

/* Reads the counters before it stops the other vCPUs, so that their stopping is not counted. */
int snapshot_end(struct run *run, struct error *error)
{
    struct statistics *statistics = run->statistics;

    statistics->timed_ns = monotonic_ns() - run->started_ns;
    statistics->paused_ns = run->watchdog.paused_ns - statistics->paused_ns;
    if (run->vm)
        TRY(read_counters(run, error));
    run_stop(run);
    for (uint32_t i = 0; i < run->job->busy; i++) {
        const struct run_vcpu *state = &run->vcpus[i];

        statistics->vcpus[i].samples = state->taken;
        statistics->operations += state->taken * run->repeat + state->unsampled;
        for (size_t c = 0; state->guest_counters && c < GUEST_COUNTERS; c++)
            statistics->guest[c] += state->guest_counters[c] - state->guest_before[c];
    }
    return run->vm ? add_vm(run, error) : 0;
}
