#include "vmm/vm.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <unistd.h>

#include "vmm/arch.h"
#include "vmm/clock.h"
#include "vmm/memory.h"
#include "vmm/payload.h"
#include "vmm/threads.h"

static int create_vcpu(struct vm *vm, struct error *error)
{
    struct vcpu *vcpu = &vm->vcpus[vm->vcpu_count];
    uint32_t index = vm->vcpu_count++;

    if (vm->config.move_to)
        vm->config.move_to(vm->config.host_cpus[index]);
    *vcpu = (struct vcpu){
        .vm = vm,
        .index = index,
        .counters.fd = -1,
        .resumed = PTHREAD_COND_INITIALIZER,
    };
    vcpu->fd = kvm_ioctl(vm->kvm, vm->fd, KVM_CREATE_VCPU, arch_vcpu_id(vm, index), error);
    /* No capability tells of this limit: AMD's AVIC ends at APIC ID 254, and x2AVIC at 511. */
    if (vcpu->fd == -EINVAL && index > 0)
        return error_unsupported(error,
                                 "KVM took %u vCPUs but refuses one with ID %" PRIu64
                                 ", as it does with kvm_amd's avic=1; use fewer vCPUs, or counts "
                                 "that are powers of two",
                                 index, arch_vcpu_id(vm, index));
    if (vcpu->fd < 0)
        return vcpu->fd;

    void *run = mmap(NULL, vm->kvm->run_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, vcpu->fd, 0);
    if (run == MAP_FAILED)
        return error_errno(error, "cannot map vCPU %u", index);
    vcpu->run = run;
    /* A forked child must not keep the VM alive through its copy of the mapping. */
    madvise(run, vm->kvm->run_bytes, MADV_DONTFORK);
    TRY(arch_vcpu_prepare(vcpu, error));
    return vm->config.platform->set_entry(vcpu, error);
}

static int build(struct vm *vm, struct error *error)
{
    const struct vm_config *config = &vm->config;
    uint32_t vcpus = topology_vcpus(&config->topology);

    vm->vcpus = aligned_alloc(_Alignof(struct vcpu), vcpus * sizeof(struct vcpu));
    if (!vm->vcpus)
        return error_no_memory(error);
    vm->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (vm->wake_fd < 0)
        return error_errno(error, "cannot create an eventfd");
    vm->fd = kvm_ioctl(vm->kvm, vm->kvm->fd, KVM_CREATE_VM, arch_vm_type(vm->kvm, config), error);
    if (vm->fd < 0)
        return vm->fd;
    if (config->halt_poll_ns != HALT_POLL_DEFAULT)
        TRY(kvm_enable_capability(vm->kvm, vm->fd, KVM_CAP_HALT_POLL,
                                  (uint64_t)config->halt_poll_ns, error));

    TRY(config->platform->map_memory(vm, error));
    TRY(arch_vm_prepare(vm, error));
    TRY(config->platform->load(vm, error));
    while (vm->vcpu_count < vcpus)
        TRY(create_vcpu(vm, error));
    TRY(arch_vm_finish(vm, error));
    vm->device_delay_ticks = ns_to_ticks(config->device_delay_ns, vm->counter_hz);
    return threads_create(vm, error);
}

int vm_create(const struct kvm *kvm, const struct vm_config *config, const struct vm_hooks *hooks,
              struct vm **created, struct error *error)
{
    TRY(arch_check(kvm, config, error));

    struct vm *vm = malloc(sizeof(*vm));
    if (!vm)
        return error_no_memory(error);
    *vm = (struct vm){
        .kvm = kvm,
        .config = *config,
        .hooks = *hooks,
        .fd = -1,
        .irqchip_fd = -1,
        .wake_fd = -1,
        .request_irqfd = -1,
        .counters.fd = -1,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .all_parked = PTHREAD_COND_INITIALIZER,
    };
    if (!config->platform)
        vm->config.platform = &payload_platform;

    int status = build(vm, error);
    if (status < 0) {
        vm_destroy(vm);
        return status;
    }
    *created = vm;
    return 0;
}

void vm_destroy(struct vm *vm)
{
    if (!vm)
        return;
    threads_end(vm);
    for (uint32_t i = 0; i < vm->vcpu_count; i++) {
        struct vcpu *vcpu = &vm->vcpus[i];

        counters_close(&vcpu->counters);
        if (vcpu->run)
            munmap(vcpu->run, vm->kvm->run_bytes);
        close_if_open(vcpu->fd);
    }
    counters_close(&vm->counters);
    close_if_open(vm->irqchip_fd);
    close_if_open(vm->fd);
    close_if_open(vm->wake_fd);
    memory_destroy(vm);
    threads_join(vm);
    free(vm->arch);
    free(vm->vcpus);
    free(vm);
}
