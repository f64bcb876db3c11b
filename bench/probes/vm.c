/*
 * Creating a VM. The probe's own guest only asks for each sample; the monitor then builds a second
 * VM of the same shape, runs its first vCPU to the first doorbell, and destroys it.
 */
#include <sys/ioctl.h>

#include "bench/probes/rows.h"
#include "vmm/clock.h"
#include "vmm/threads.h"

/* In the order of the row's series. Those between the first and the last add up to the first. */
enum step {
    STEP_TOTAL,
    STEP_CREATE_VM,
    STEP_MEMORY,
    STEP_PLATFORM,
    STEP_VCPUS,
    STEP_FIRST_RUN,
    STEP_TEARDOWN,
    STEPS
};

struct progress {
    struct kvm_observer next;
    uint64_t ended_ns[STEPS]; /* that of STEP_TOTAL is when it all began */
    uint32_t vcpus;
};

static void note_ioctl(void *context, const struct kvm_call *call)
{
    struct progress *progress = context;

    if (call->request == KVM_CREATE_VM) {
        progress->ended_ns[STEP_TOTAL] = call->began_ns;
        progress->ended_ns[STEP_CREATE_VM] = call->ended_ns;
    } else if (call->request == KVM_SET_USER_MEMORY_REGION) {
        progress->ended_ns[STEP_MEMORY] = call->ended_ns;
    } else if (call->request == KVM_CREATE_VCPU && call->result >= 0 && !progress->vcpus++) {
        progress->ended_ns[STEP_PLATFORM] = call->began_ns;
    }
    if (progress->next.called)
        progress->next.called(progress->next.context, call);
}

/* On the new vCPU's thread, so that the time to wake ours is left out. */
static int run_and_note(void *context, struct vcpu *vcpu)
{
    int result = ioctl(vcpu->fd, KVM_RUN, 0);

    ((struct progress *)context)->ended_ns[STEP_FIRST_RUN] = monotonic_ns();
    return result;
}

/* Returns whether the guest got as far as reporting. */
static int create_and_destroy(const struct run *run, struct progress *progress, struct error *error)
{
    struct watchdog watchdog = {run->watchdog.stall_ns, .cancel_fd = -1};
    struct kvm kvm = *run->vm->kvm;
    struct vm_config config = run->vm->config;
    struct vm *vm;

    config.move_to =
        NULL; /* it would take this vCPU's thread off its host CPU, inside the sample */
    progress->next = kvm.observer;
    kvm.observer = (struct kvm_observer){note_ioctl, progress};
    TRY(vm_create(&kvm, &config, &(struct vm_hooks){progress, .run = run_and_note}, &vm, error));
    progress->ended_ns[STEP_VCPUS] = monotonic_ns();
    vcpu_resume(&vm->vcpus[0], true);

    int status = vm_wait(vm, &watchdog, error);
    bool reported = vm->vcpus[0].shared->call == CALL_READY && progress->vcpus >= vm->vcpu_count;
    uint64_t start_ns = monotonic_ns();

    vm_destroy(vm);
    progress->ended_ns[STEP_TEARDOWN] =
        progress->ended_ns[STEP_FIRST_RUN] + monotonic_ns() - start_ns;
    return status < 0 ? status : reported;
}

static int time_creation(struct run *run, struct vcpu *vcpu, struct error *error)
{

    struct progress progress = {0};
    const uint64_t *ended = progress.ended_ns;
    int reported = create_and_destroy(run, &progress, error);

    TRY(reported);
    vcpu->shared->counters[COUNTER_HOST_VMS] += (uint64_t)reported;
    for (size_t step = 0; step < STEPS; step++) {
        uint64_t ns = step == STEP_TOTAL ? ended[STEP_FIRST_RUN] - ended[step]
                                         : ended[step] - ended[step - 1];
        uint64_t ticks = ns_to_ticks(ns, run->vm->counter_hz);

        if (step < ABI_SERIES)
            current_sample(vcpu)->ticks[step] = ticks;
        else if (histogram_add(&run->vcpus[run_role(run, vcpu)].series[step], ticks) < 0)
            return error_no_memory(error);
    }
    return 0;
}

const struct probe vm_probes[] = {
    {"vm.create", "from KVM_CREATE_VM to a new guest's first call, step by step, and its teardown",
     .path = PATH_CREATE,
     .series = {"total", "create_vm", "memory", "platform", "vcpus", "first_run", "teardown"},
     .on_call = time_creation,
     .evidence = CLAIMS(EXACTLY("guest.host_vms_booted", 1, "some new guests did not start"))},
    {0},
};
