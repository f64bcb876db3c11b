/* A session's VM: creating it, briefing and booting the guest, and taking it down. */
#include "bench/measure/session.h"

#include <inttypes.h>
#include <stdlib.h>

#include "vmm/arch.h"
#include "vmm/clock.h"
#include "vmm/memory.h"
#include "vmm/threads.h"

#define DEFAULT_STALL_NS (10 * NS_PER_S)
#define EMULATED_STALL_NS (60 * NS_PER_S)

/* The job's cast, because the guest can overwrite what the monitor told it. */
uint32_t session_member(const struct session *session, const struct vcpu *vcpu)
{
    const struct job *job = session->job;
    uint32_t vcpus = session->vm->vcpu_count;
    uint32_t after_first = (vcpu->index + vcpus - job->members[0].vcpu) % vcpus;

    return (uint32_t)min_u64(after_first, job->senders + job->targets - 1);
}

static void write_parameters(const struct job *job, const struct vm *vm)
{
    const struct parameter *parameter;

    for (size_t i = 0; (parameter = probe_parameter(job->probe, i)); i++) {
        uint64_t *variable = memory_at(vm, image_symbol(&vm->image, "param_", parameter->name, ""),
                                       sizeof(*variable));

        if (variable)
            *variable = parameter->kind == PARAMETER_TIME
                            ? ns_to_ticks(job->values[i], vm->counter_hz)
                            : job->values[i];
    }
}

static int brief_guest(struct session *session, struct error *error)
{
    const struct job *job = session->job;
    struct vm *vm = session->vm;

    vm->boot->payload = image_symbol(&vm->image, "payload_", job->probe->name,
                                     job->settings.clock == CLOCK_MONITOR ? "_bare" : "");
    if (!vm->boot->payload)
        return error_failed(error, ENOENT, "the guest has no PAYLOAD() for %s", job->probe->name);
    vm->boot->repeat = max_u64(job->repeat, 1);
    vm->boot->senders = job->senders;
    vm->boot->targets = job->targets;
    for (uint32_t i = 0; i < job->senders + job->targets; i++) {
        const struct member *member = &job->members[i];
        struct abi_cpu *cpu = vm->vcpus[member->vcpu].shared;

        vm->boot->by_role[i] = (uint16_t)member->vcpu;
        cpu->role = member->role;
        cpu->rank = member->role == ROLE_SENDER ? i : i - job->senders;
        cpu->user_mode = job_in_user_mode(job, member->role);
    }
    write_parameters(job, vm);
    return 0;
}

/* Everything that the measured path needs is allocated here, before it runs. */
static int equip_members(struct session *session, struct error *error)
{
    const struct job *job = session->job;
    struct vm *vm = session->vm;

    TRY(counters_open(&vm->counters, vm->kvm, vm->fd, error));
    for (uint32_t i = 0; i < job->senders + job->targets; i++) {
        struct vcpu *vcpu = &vm->vcpus[job->members[i].vcpu];

        TRY(counters_open(&vcpu->counters, vm->kvm, vcpu->fd, error));
        if (job->settings.clock != CLOCK_MONITOR && !(job->observer && job->observer->exits))
            continue;
        vcpu->log.records = malloc(EXIT_LOG_RECORDS * sizeof(struct exit_record));
        if (!vcpu->log.records)
            return error_no_memory(error);
        for (size_t record = 0; record < EXIT_LOG_RECORDS; record++)
            vcpu->log.records[record].type = EXIT_FAULT; /* takes the page faults now */
        show_exits(session, vcpu);
    }
    return 0;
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

static int boot(struct session *session, struct error *error)
{
    struct vm *vm = session->vm;

    for (uint32_t i = 0; i < vm->vcpu_count; i++)
        vcpu_resume(&vm->vcpus[i], true);
    TRY(vm_wait(vm, &session->watchdog, error));
    for (uint32_t i = 0; i < vm->vcpu_count; i++)
        TRY(check_position(vm, i, error));
    host_end_fingerprint(session->job->host);
    if (session->job->settings.clock == CLOCK_MONITOR)
        return 0;
    /* A stretch of no samples ends where the payload's sampling loop begins. */
    TRY(stretch_start(session, &(struct stretch){0}, error));
    return stretch_finish(session, error);
}

static int run_with_state(void *context, struct vcpu *vcpu)
{
    return vcpu_state_run(&((struct session *)context)->job->vcpu_state, vcpu);
}

static int start(struct session *session, struct error *error)
{
    struct job *job = session->job;
    const struct vm_hooks hooks = {session, on_batch_done, on_log_full,
                                   .run =
                                       vcpu_state_wanted(&job->vcpu_state) ? run_with_state : NULL};

    if (job->vms)
        return error_unsupported(error,
                                 "this works with one VM only; leave out vms and overcommit");
    session->seats = calloc(job->senders + job->targets, sizeof(*session->seats));
    if (!session->seats)
        return error_no_memory(error);
    TRY(vm_create(&job->host->kvm, &job->vm, &hooks, &session->vm, error));
    job->host->counter_hz = session->vm->counter_hz;
    TRY(brief_guest(session, error));
    TRY(equip_members(session, error));
    if (job->probe->prepare)
        TRY(job->probe->prepare(session, error));
    if (job->observer && job->observer->opened)
        TRY(job->observer->opened(job->observer->context, session, error));
    return boot(session, error);
}

int session_open(struct job *job, struct session **opened, struct error *error)
{
    uint64_t timeout_ns = job->settings.timeout_ns;
    uint64_t stall_ns = job->host->kind.emulated ? EMULATED_STALL_NS : DEFAULT_STALL_NS;
    struct session *session = malloc(sizeof(*session));

    if (!session)
        return error_no_memory(error);
    *session = (struct session){
        .job = job,
        .watchdog = {timeout_ns ? timeout_ns : stall_ns,
                     timeout_ns ? monotonic_ns() + timeout_ns : 0, job->host->cancel_fd},
        .opened_ns = monotonic_ns(),
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };

    int status = start(session, error);
    if (status < 0) {
        session_close(session);
        return status;
    }
    *opened = session;
    return 0;
}

void session_close(struct session *session)
{
    if (!session)
        return;

    const struct job *job = session->job;
    struct vm *vm = session->vm;

    if (vm) {
        vm_stop(vm);
        session->job->fault = vm->fault;
        if (job->observer && job->observer->closing)
            job->observer->closing(job->observer->context, session);
        if (job->probe->release)
            job->probe->release(session);
        for (uint32_t i = 0; i < vm->vcpu_count; i++)
            free(vm->vcpus[i].log.records);
        vm_destroy(vm);
    }
    for (size_t i = 0; i < SERIES_COUNT; i++)
        histogram_free(&session->series[i]);
    free(session->seats);
    free(session);
}
