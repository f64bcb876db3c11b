#include "bench/measure/payload.h"

#include <inttypes.h>
#include <stdlib.h>

#include "bench/measure/polling.h"
#include "bench/measure/sampling.h"
#include "bench/measure/vcpu_state.h"
#include "vmm/arch.h"
#include "vmm/clock.h"
#include "vmm/memory.h"
#include "vmm/threads.h"

static bool by_monitor_clock(const struct job *job)
{
    return job->settings.clock == CLOCK_MONITOR;
}

static int choose_mode(struct job *job, struct error *error)
{
    if (job->settings.mode == MODE_AUTO && job->host->kind.interprets_kernel_mode &&
        !by_monitor_clock(job))
        job->user_roles = job->probe->user_roles_if_interpreted;
    if (job->settings.mode != MODE_USER)
        return 0;
    job->user_roles = job->probe->user_roles;
    if (!job_in_user_mode(job, job_recording_role(job)))
        return error_unsupported(error, "needs kernel mode; leave out --mode user");
    return 0;
}

static int configure(struct job *job, struct error *error)
{
    struct image image = image_native();

    TRY(choose_mode(job, error));
    /* A probe of another architecture has no payload, and its row gives a better reason. */
    if (!by_monitor_clock(job) || !image_symbol(&image, "payload_", job->probe->name, ""))
        return 0;
    if (!image_symbol(&image, "payload_", job->probe->name, "_bare"))
        return error_unsupported(error, "the monitor's clock times only probes that are one exit "
                                        "to the monitor and nothing else; use --clock guest");
    job->repeat = 1;
    return 0;
}

/* False if the vCPU's share of the phase is done. */
static bool arm_batch(struct run *run, struct vcpu *vcpu)
{
    struct batch batch = sampling_next_batch(run, run_role(run, vcpu));

    if (by_monitor_clock(run->job)) {
        vcpu->log.count = 0;
        vcpu->log.limit = batch.samples + 1;
    }
    vcpu->shared->count = 0;
    vcpu->shared->batch_samples = batch.samples;
    vcpu->shared->batch_ticks = ns_to_ticks(batch.ns, run->vm->counter_hz);
    return batch.samples > 0;
}

static uint64_t counter_now(const struct counters *counters, const char *name)
{
    int index = counters_find(counters, name);

    return index < 0 ? 0 : counters->values[counters->list[index].slot];
}

/* A batch is one sample here, so the change in KVM's counters belongs to that wake-up. */
static int sort_wake_up(struct run_vcpu *state, struct vcpu *vcpu)
{
    if (counters_find(&vcpu->counters, "halt_wait_ns") < 0)
        return 0;
    TRY(counters_read(&vcpu->counters, &vcpu->error));

    uint64_t polls = counter_now(&vcpu->counters, "halt_successful_poll");
    uint64_t waited_ns = counter_now(&vcpu->counters, "halt_wait_ns");
    enum wake_up how = waited_ns > state->waited_ns ? WAKE_SLEPT
                       : polls > state->polls       ? WAKE_POLLED
                                                    : WAKE_NOT_WAITING;

    state->polls = polls;
    state->waited_ns = waited_ns;
    if (histogram_add(&state->series[how], vcpu->shared->samples[0].ticks[0]) < 0)
        return error_no_memory(&vcpu->error);
    return 0;
}

/* Takes the samples that are in the vCPU's buffer, whoever put them there. */
static enum action end_batch(struct run *run, struct vcpu *vcpu, uint64_t count)
{
    const struct probe *probe = run->job->probe;
    uint32_t role = run_role(run, vcpu);

    if (sampling_take(run, role, vcpu->shared->samples, count, &vcpu->error) < 0 ||
        (count && job_value(run->job, &parameter_split) &&
         sort_wake_up(&run->vcpus[role], vcpu) < 0))
        return ACTION_FAULT;
    sampling_show_batch(run, vcpu, count);
    if (probe->after_batch && probe->after_batch(run, vcpu, &vcpu->error) < 0)
        return ACTION_FAULT;
    return arm_batch(run, vcpu) ? ACTION_CONTINUE : ACTION_PARK;
}

static enum action on_batch_done(void *context, struct vcpu *vcpu)
{
    struct run *run = context;
    uint64_t count = vcpu->shared->count;

    if (vcpu->shared->call == CALL_AWAIT_SLEEP)
        return polling_await_sleep(run, vcpu) < 0 ? ACTION_FAULT : ACTION_CONTINUE;
    if (vcpu->shared->call == CALL_PROBE && run->job->probe->on_call && count < ABI_BATCH_SAMPLES)
        return run->job->probe->on_call(run, vcpu, &vcpu->error) < 0 ? ACTION_FAULT
                                                                     : ACTION_CONTINUE;
    if (count || !run->vcpus[run_role(run, vcpu)].quota)
        return end_batch(run, vcpu, count);
    error_failed(&vcpu->error, EPROTO,
                 "vCPU %u reported 0 samples, which is not what it was asked for", vcpu->index);
    return ACTION_FAULT;
}

/* With the monitor's clock, a sample is the gap between two exits of the probe's own. */
static uint64_t samples_from_log(struct run_vcpu *state, const struct vcpu *vcpu)
{
    const struct exit_record *record = vcpu->log.records, *end = record + vcpu->log.count;
    struct abi_sample *sample = vcpu->shared->samples;

    for (; record < end; record++) {
        if (record->type >= EXIT_DEBUG)
            continue;
        state->unsampled++;
        for (; record + 1 < end && record[1].type < EXIT_DEBUG; record++, sample++) {
            sample->start = record->returned;
            sample->ticks[0] = record[1].returned - record->returned;
        }
    }
    return (uint64_t)(sample - vcpu->shared->samples);
}

static enum action on_log_full(void *context, struct vcpu *vcpu)
{
    struct run *run = context;
    uint64_t count =
        by_monitor_clock(run->job) ? samples_from_log(&run->vcpus[run_role(run, vcpu)], vcpu) : 0;

    sampling_show_exits(run, vcpu);
    return by_monitor_clock(run->job) ? end_batch(run, vcpu, count) : ACTION_CONTINUE;
}

static void on_resuming(void *context, struct vcpu *vcpu)
{
    struct run *run = context;

    if (sampling_begins(run) && run->job->roles[run_role(run, vcpu)].records)
        arm_batch(run, vcpu);
}

static int run_with_state(void *context, struct vcpu *vcpu)
{
    return vcpu_state_run(((struct run *)context)->guest_state, vcpu);
}

static void write_parameters(const struct job *job, const struct vm *vm)
{
    for (size_t i = 0; i < job->argument_count; i++) {
        const struct parameter *parameter = job->arguments[i].parameter;
        uint64_t value = job->arguments[i].value;
        uint64_t *variable = memory_at(vm, image_symbol(&vm->image, "param_", parameter->name, ""),
                                       sizeof(*variable));

        if (variable)
            *variable =
                parameter->kind == PARAMETER_TIME ? ns_to_ticks(value, vm->counter_hz) : value;
    }
}

static int write_roles(struct run *run, struct error *error)
{
    const struct job *job = run->job;
    struct vm *vm = run->vm;

    vm->boot->payload = image_symbol(&vm->image, "payload_", job->probe->name,
                                     by_monitor_clock(job) ? "_bare" : "");
    if (!vm->boot->payload)
        return error_failed(error, ENOENT, "the guest has no PAYLOAD() for %s", job->probe->name);
    vm->boot->senders = job->senders;
    vm->boot->targets = job->targets;
    for (uint32_t i = 0; i < job->busy; i++) {
        const struct role *role = &job->roles[i];
        struct abi_cpu *cpu = run_vcpu(run, i)->shared;

        vm->boot->by_role[i] = (uint16_t)role->vcpu;
        cpu->role = role->role;
        cpu->rank = role->role == ROLE_SENDER ? i : i - job->senders;
        cpu->user_mode = job_in_user_mode(job, role->role);
        run->vcpus[i].guest_counters = cpu->counters;
    }
    return 0;
}

/* run->guest_state is a vcpu_state_config, if the monitor has work to do around each KVM_RUN. */
static int open_vcpu_state(struct run *run, struct error *error)
{
    const struct vcpu_state_config wanted = {
        (enum vcpu_state)job_value(run->job, &parameter_vcpu_state)};

    if (!vcpu_state_wanted(&wanted) && !(run->job->path & PATH_DEFERRED_FLUSH))
        return 0;
    if (!(run->guest_state = malloc(sizeof(wanted))))
        return error_no_memory(error);
    *(struct vcpu_state_config *)run->guest_state = wanted;
    return 0;
}

static int create(struct run *run, const struct vm_config *config, struct error *error)
{
    const struct job *job = run->job;

    TRY(open_vcpu_state(run, error));

    const struct vm_hooks hooks = {run, on_batch_done, on_log_full,
                                   run->barrier ? on_resuming : NULL,
                                   run->guest_state ? run_with_state : NULL};

    TRY(vm_create(&job->host->kvm, config, &hooks, &run->vm, error));
    write_parameters(job, run->vm);
    run->vm->boot->sleep_ticks = ns_to_ticks(polling_sleep_ns(run), run->vm->counter_hz);
    return write_roles(run, error);
}

static void resume(struct run *run)
{
    run->vm->boot->repeat = max_u64(run->repeat, 1);
    for (uint32_t i = 0; i < run->job->busy; i++)
        if (!run->job->roles[i].records)
            vcpu_resume(run_vcpu(run, i), false);
}

static int start(struct run *run, struct error *error)
{
    (void)error;
    for (uint32_t i = 0; i < run->job->busy; i++)
        if (run->job->roles[i].records && (arm_batch(run, run_vcpu(run, i)) || !run->phase.samples))
            vcpu_resume(run_vcpu(run, i), true);
    return 0;
}

static int wait_for_vcpus(struct run *run, struct error *error)
{
    return vm_wait(run->vm, &run->watchdog, error);
}

static int check_position(const struct vm *vm, uint32_t index, struct error *error)
{
    const struct abi_position seen = vm->vcpus[index].shared->position;
    struct position wanted = topology_position(&vm->config.topology, index);

    if (seen.hw_id == arch_hw_id(vm, index) && seen.socket == wanted.socket &&
        seen.die == wanted.die && seen.cluster == wanted.cluster && seen.core == wanted.core &&
        seen.thread == wanted.thread)
        return 0;
    return error_failed(
        error, EPROTO,
        "vCPU %u sees itself as ID 0x%" PRIx64 " (socket %u, die %u, cluster %u, core %u, "
        "thread %u), which is not the topology that was asked for",
        index, seen.hw_id, seen.socket, seen.die, seen.cluster, seen.core, seen.thread);
}

/* Every vCPU reports where it finds itself. Then a phase of no samples lets the payload set up. */
static int boot(struct run *run, struct error *error)
{
    struct vm *vm = run->vm;

    for (uint32_t i = 0; i < vm->vcpu_count; i++)
        vcpu_resume(&vm->vcpus[i], true);
    TRY(wait_for_vcpus(run, error));
    for (uint32_t i = 0; i < vm->vcpu_count; i++)
        TRY(check_position(vm, i, error));
    if (by_monitor_clock(run->job))
        return 0;
    resume(run);
    TRY(start(run, error));
    return wait_for_vcpus(run, error);
}

const struct guest_kind payload_guest = {
    .has_vm = true,
    .configure = configure,
    .create = create,
    .boot = boot,
    .resume = resume,
    .start = start,
    .wait = wait_for_vcpus,
};
