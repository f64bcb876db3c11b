/*
 * The monitor by itself, with none of the bench: `make monitor` builds this into build/monitor.
 * It creates a VM of two sockets with two cores each. Every vCPU then stores to a device in the
 * monitor, and at the end we print the exits that the run loop has counted and timed.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "vmm/clock.h"
#include "vmm/kvm.h"
#include "vmm/threads.h"
#include "vmm/vm.h"
#include "vmm/watchdog.h"

#define SAMPLES 1000

/* The guest calls this before its first sample, and again when its batch is full. */
static enum action batch_done(void *context, struct vcpu *vcpu)
{
    (void)context;
    return vcpu->shared->count ? ACTION_PARK : ACTION_CONTINUE;
}

/* One vCPU runs at a time, so that none is timed while it waits for a host CPU. */
static int run_payload(struct vm *vm, struct error *error)
{
    struct watchdog watchdog = {.stall_ns = 10 * NS_PER_S, .cancel_fd = -1};

    vm->boot->payload = image_symbol(&vm->image, "payload_", "exit.mmio", "");
    vm->boot->repeat = 1;
    for (struct vcpu *vcpu = vm->vcpus; vcpu < vm->vcpus + vm->vcpu_count; vcpu++) {
        const struct abi_position *seen = &vcpu->shared->position;

        vcpu->shared->role = ROLE_SENDER;
        vcpu->shared->batch_samples = SAMPLES;
        vcpu->shared->batch_ticks = ns_to_ticks(watchdog.stall_ns, vm->counter_hz);

        vcpu_resume(vcpu, true); /* It boots, reads its place in the topology, and parks. */
        TRY(vm_wait(vm, &watchdog, error));
        printf("vCPU %u finds itself on socket %u, core %u\n", vcpu->index, seen->socket,
               seen->core);

        /* The exits of booting are left out. Now it runs the payload, until the hook parks it. */
        for (enum exit_type type = 0; type < EXIT_TYPES; type++)
            vcpu->totals[type] = (struct exit_totals){0};
        vcpu_resume(vcpu, true);
        TRY(vm_wait(vm, &watchdog, error));
    }
    return 0;
}

static void print_exits(const struct vm *vm)
{
    printf("\n%-8s %8s %20s %18s\n", "exit", "count", "mean ns in KVM_RUN", "and in the monitor");
    for (enum exit_type type = 0; type < EXIT_TYPES; type++) {
        struct exit_totals all = {0};

        for (uint32_t i = 0; i < vm->vcpu_count; i++) {
            all.count += vm->vcpus[i].totals[type].count;
            all.in_kvm += vm->vcpus[i].totals[type].in_kvm;
            all.in_monitor += vm->vcpus[i].totals[type].in_monitor;
        }
        if (!all.count)
            continue;

        double ns_each = (double)NS_PER_S / (double)vm->counter_hz / (double)all.count;

        printf("%-8s %8" PRIu64 " %20.0f %18.0f\n", exit_type_name(type), all.count,
               (double)all.in_kvm * ns_each, (double)all.in_monitor * ns_each);
    }
}

int main(void)
{
    const struct vm_config config = {
        .topology = {.sockets = 2, .dies = 1, .clusters = 1, .cores = 2, .threads = 1},
        .halt_poll_ns = HALT_POLL_DEFAULT,
        .kick_signal = KICK_SIGNAL_DEFAULT};
    const struct vm_hooks hooks = {.batch_done = batch_done};
    struct error error;
    struct vm *vm = NULL;
    struct kvm kvm;
    bool ran = false;

    if (kvm_open(&kvm, getenv("EXITLAB_DEVICE") ?: KVM_DEFAULT_DEVICE, -1, NULL, &error) == 0) {
        ran = kick_signal_install(config.kick_signal, &error) == 0 &&
              vm_create(&kvm, &config, &hooks, &vm, &error) == 0 && run_payload(vm, &error) == 0;
        if (ran)
            print_exits(vm);
        vm_destroy(vm);
        kvm_close(&kvm);
    }
    if (!ran)
        fprintf(stderr, "monitor: %s\n", error.message);
    return ran ? EXIT_SUCCESS : EXIT_FAILURE;
}
