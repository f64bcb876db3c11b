#include "arch/arm64/host/machine.h"

#include <stdlib.h>

#include "arch/arm64/host/vgic.h"
#include "vmm/memory.h"

#define DEFAULT_IPA_BITS 40

int arch_kvm_open(struct kvm *kvm, struct error *error)
{
    if (!kvm_capability(kvm, KVM_CAP_ARM_PSCI_0_2))
        return error_set(error, ERROR_NO_KVM, ENOSYS,
                         "this KVM lacks PSCI 0.2; use a newer kernel");
    return 0;
}

/* KVM's default, which fixes the depth of stage 2, unless the host has fewer: Apple's have 36. */
static unsigned ipa_bits(const struct kvm *kvm)
{
    int limit = kvm_capability(kvm, KVM_CAP_ARM_VM_IPA_SIZE);

    return limit && limit < DEFAULT_IPA_BITS ? (unsigned)limit : DEFAULT_IPA_BITS;
}

int arch_check(const struct kvm *kvm, const struct vm_config *config, struct error *error)
{
    TRY(arm64_topology_check(&config->topology, error));
    if (config->disabled_exits)
        return error_unsupported(error, "arm64 KVM cannot disable exits for one VM; leave out "
                                        "--disable-exits (kvm-arm.wfi_trap_policy is for all)");
    if (config->arena_bytes && ABI_ARENA_BASE + config->arena_bytes > 1ULL << ipa_bits(kvm))
        return error_unsupported(error, "this host's guests have %u address bits; use less memory",
                                 ipa_bits(kvm));
    return vgic_check(kvm, config, error);
}

unsigned long arch_vm_type(const struct kvm *kvm, const struct vm_config *config)
{
    unsigned bits = ipa_bits(kvm);

    (void)config;
    return bits == DEFAULT_IPA_BITS ? 0 : KVM_VM_TYPE_ARM_IPA_SIZE(bits);
}

uint64_t arch_hw_id(const struct vm *vm, uint32_t vcpu)
{
    (void)vm;
    return arm64_mpidr(vcpu);
}

uint64_t arch_vcpu_id(const struct vm *vm, uint32_t vcpu)
{
    (void)vm;
    return vcpu;
}

/* EL0 may use everything. Only the arena's entries are tagged with the ASID. */
uint64_t arch_page_entry(uint64_t address, unsigned level, enum mapping mapping)
{
    const uint64_t normal = DESCRIPTOR_ATTR_INDEX(ARM64_ATTR_NORMAL) | DESCRIPTOR_SH_INNER;
    const uint64_t no_execute = DESCRIPTOR_PXN | DESCRIPTOR_UXN;
    const uint64_t attributes[] = {
        [MAP_CODE] = normal | DESCRIPTOR_AP_READ_ONLY,
        [MAP_DATA] = normal | no_execute,
        [MAP_ARENA] = normal | no_execute | DESCRIPTOR_NG,
        [MAP_DEVICE] = DESCRIPTOR_ATTR_INDEX(ARM64_ATTR_DEVICE) | no_execute,
    };

    if (mapping == MAP_TABLE)
        return address | DESCRIPTOR_TABLE;
    return address | attributes[mapping] | DESCRIPTOR_AF | DESCRIPTOR_AP_EL0 |
           (level ? DESCRIPTOR_BLOCK : DESCRIPTOR_PAGE);
}

int arch_payload_load(struct vm *vm, struct error *error)
{
    const struct topology *topology = &vm->config.topology;
    size_t capacity = device_tree_capacity(topology);

    TRY(memory_allocate(vm, capacity, &vm->boot->firmware, error));
    TRY(device_tree_build(topology, &vm->arch->machine, memory_at(vm, vm->boot->firmware, capacity),
                          capacity, error));
    return 0;
}

int arch_vm_prepare(struct vm *vm, struct error *error)
{
    vm->arch = calloc(1, sizeof(*vm->arch));
    if (!vm->arch)
        return error_no_memory(error);
    vm->arch->machine = arm64_machine_for(&vm->config.topology, vgic_version(vm->kvm, &vm->config));
    TRY(kvm_ioctl(vm->kvm, vm->fd, KVM_ARM_PREFERRED_TARGET, &vm->arch->target, error));
    return vm->config.irqchip == IRQCHIP_NONE ? 0 : vgic_create(vm, error);
}

/* All but the first wait inside KVM_RUN until the guest powers them on. */
int arch_vcpu_prepare(struct vcpu *vcpu, struct error *error)
{
    const struct vm *vm = vcpu->vm;
    struct kvm_vcpu_init init = vm->arch->target;

    init.features[0] |= 1U << KVM_ARM_VCPU_PSCI_0_2;
    if (vcpu->index > 0)
        init.features[0] |= 1U << KVM_ARM_VCPU_POWER_OFF;
    TRY(kvm_ioctl(vm->kvm, vcpu->fd, KVM_ARM_VCPU_INIT, &init, error));
    if (!(init.features[0] & 1U << KVM_ARM_VCPU_SVE))
        return 0;
    return kvm_ioctl(vm->kvm, vcpu->fd, KVM_ARM_VCPU_FINALIZE, &(int){KVM_ARM_VCPU_SVE}, error);
}

static int set_register(const struct vcpu *vcpu, uint64_t id, uint64_t value, struct error *error)
{
    struct kvm_one_reg request = {id, (uintptr_t)&value};

    return kvm_ioctl(vcpu->vm->kvm, vcpu->fd, KVM_SET_ONE_REG, &request, error);
}

int arm64_set_entry(const struct vcpu *vcpu, uint64_t pc, uint64_t x0, struct error *error)
{
    if (vcpu->index > 0)
        return 0;
    TRY(set_register(vcpu, CORE_REGISTER(regs[0]), x0, error));
    return set_register(vcpu, CORE_REGISTER(pc), pc, error);
}

int arch_payload_set_entry(struct vcpu *vcpu, struct error *error)
{
    const struct vm *vm = vcpu->vm;

    return arm64_set_entry(vcpu, image_symbol(&vm->image, "", "arm64_entry", ""), vm->page_table,
                           error);
}

int arch_vm_finish(struct vm *vm, struct error *error)
{
    uint64_t hz;

    __asm__("mrs %0, cntfrq_el0" : "=r"(hz));
    if (!hz)
        return error_unsupported(error, "the firmware has not set the counter's frequency");
    vm->counter_hz = hz;
    return vm->config.irqchip == IRQCHIP_NONE ? 0 : vgic_finish(vm, error);
}

/* There is one system counter, and KVM gives all of a VM's vCPUs the same offset from it. */
bool arch_counters_agree(const struct vcpu *a, const struct vcpu *b)
{
    return a->vm == b->vm;
}

/* MMIO is the only way out that the guest takes, and the run loop knows that one. */
enum exit_type arch_handle_exit(struct vcpu *vcpu)
{
    (void)vcpu;
    return EXIT_FAULT;
}
