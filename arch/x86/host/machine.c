/* An x86 VM: its interrupt controllers, its exit controls and its vCPUs. */
#include <stdlib.h>

#include "arch/x86/host/features.h"
#include "arch/x86/host/msr.h"

/* Three pages that Intel hosts without "unrestricted guest" want for themselves. */
#define VMX_TSS_ADDRESS 0xfffbd000
#define IOAPIC_PINS 24
#define DEVICE_GSI IOAPIC_PINS /* the first that is no pin */
#define MSI_DESTINATION_SHIFT 12
#define MSI_DESTINATION_LOW 0xffU

static uint32_t kvm_disable_flags(unsigned disabled)
{
    return (disabled & DISABLE_HLT ? KVM_X86_DISABLE_EXITS_HLT : 0) |
           (disabled & DISABLE_PAUSE ? KVM_X86_DISABLE_EXITS_PAUSE : 0) |
           (disabled & DISABLE_MWAIT ? KVM_X86_DISABLE_EXITS_MWAIT : 0);
}

static uint32_t highest_apic_id(const struct topology *topology)
{
    return x86_apic_id(topology, topology_vcpus(topology) - 1);
}

int arch_check(const struct kvm *kvm, const struct vm_config *config, struct error *error)
{
    uint32_t wanted = kvm_disable_flags(config->disabled_exits);
    uint32_t refused =
        wanted ? wanted & ~(uint32_t)kvm_capability(kvm, KVM_CAP_X86_DISABLE_EXITS) : 0;

    TRY(x86_topology_check(&config->topology, cpuid_vendor(&kvm->arch->supported), error));

    uint32_t highest = highest_apic_id(&config->topology);
    if (highest >= kvm->max_vcpus && highest >= (uint32_t)kvm_capability(kvm, KVM_CAP_MAX_VCPU_ID))
        return error_input(error,
                           "--smp: APIC ID %u is over this host's limit (KVM_CAP_MAX_VCPU_ID); "
                           "use fewer vCPUs, or counts that are powers of two",
                           highest);
    if (refused)
        return error_unsupported(error, "this host cannot disable %s exits",
                                 refused & KVM_X86_DISABLE_EXITS_MWAIT ? "MWAIT"
                                 : refused & KVM_X86_DISABLE_EXITS_HLT ? "HLT"
                                                                       : "PAUSE");
    return 0;
}

unsigned long arch_vm_type(const struct kvm *kvm, const struct vm_config *config)
{
    (void)kvm;
    (void)config;
    return 0;
}

uint64_t arch_hw_id(const struct vm *vm, uint32_t vcpu)
{
    return x86_apic_id(&vm->config.topology, vcpu);
}

uint64_t arch_vcpu_id(const struct vm *vm, uint32_t vcpu)
{
    return arch_hw_id(vm, vcpu);
}

static int create_irqchip(struct vm *vm, struct error *error)
{
    if (vm->config.irqchip == IRQCHIP_NONE)
        return 0;
    if (highest_apic_id(&vm->config.topology) > XAPIC_MAX_ID)
        TRY(kvm_enable_capability(
            vm->kvm, vm->fd, KVM_CAP_X2APIC_API,
            KVM_X2APIC_API_USE_32BIT_IDS | KVM_X2APIC_API_DISABLE_BROADCAST_QUIRK, error));
    if (vm->config.irqchip == IRQCHIP_FULL)
        return kvm_ioctl(vm->kvm, vm->fd, KVM_CREATE_IRQCHIP, 0, error);
    return kvm_enable_capability(vm->kvm, vm->fd, KVM_CAP_SPLIT_IRQCHIP, IOAPIC_PINS, error);
}

/* A filter, and not KVM's ignorance of the MSR, so that the ignore_msrs setting cannot hide it. */
static int claim_null_msr(struct vm *vm, struct error *error)
{
    uint64_t allowed = 0;
    struct kvm_msr_filter filter = {
        .ranges = {{KVM_MSR_FILTER_READ | KVM_MSR_FILTER_WRITE, 1, ABI_MSR_NULL,
                    (uint8_t *)&allowed}},
    };

    TRY(kvm_enable_capability(vm->kvm, vm->fd, KVM_CAP_X86_USER_SPACE_MSR,
                              KVM_MSR_EXIT_REASON_FILTER, error));
    return kvm_ioctl(vm->kvm, vm->fd, KVM_X86_SET_MSR_FILTER, &filter, error);
}

int arch_vm_prepare(struct vm *vm, struct error *error)
{
    vm->arch = malloc(sizeof(*vm->arch));
    if (!vm->arch)
        return error_no_memory(error);
    TRY(kvm_ioctl(vm->kvm, vm->fd, KVM_SET_TSS_ADDR, VMX_TSS_ADDRESS, error));
    TRY(create_irqchip(vm, error));
    if (vm->config.disabled_exits)
        TRY(kvm_enable_capability(vm->kvm, vm->fd, KVM_CAP_X86_DISABLE_EXITS,
                                  kvm_disable_flags(vm->config.disabled_exits), error));
    if (vm->config.arch_features & X86_FEATURE_MONITOR_MSR)
        TRY(claim_null_msr(vm, error));
    x86_choose_features(vm);
    return 0;
}

int arch_vcpu_prepare(struct vcpu *vcpu, struct error *error)
{
    return x86_set_cpuid(vcpu, error);
}

/*
 * KVM has no switch for this. But APICv and AVIC need the APIC at its usual address, so KVM gives
 * them up for good in a VM where any APIC has ever moved (APICV_INHIBIT_REASON_APIC_BASE_MODIFIED).
 */
static int inhibit_apicv(const struct vcpu *vcpu, struct error *error)
{
    uint64_t base;

    TRY(x86_get_msr(vcpu->vm->kvm, vcpu->fd, MSR_IA32_APIC_BASE, &base, error));
    TRY(x86_set_msr(vcpu, MSR_IA32_APIC_BASE, base + ABI_PAGE_BYTES, error));
    return x86_set_msr(vcpu, MSR_IA32_APIC_BASE, base, error);
}

int arch_vm_finish(struct vm *vm, struct error *error)
{
    if (vm->config.arch_features & X86_FEATURE_NO_APICV)
        TRY(inhibit_apicv(&vm->vcpus[0], error));

    int khz = kvm_ioctl(vm->kvm, vm->vcpus[0].fd, KVM_GET_TSC_KHZ, 0, error);
    if (khz < 0)
        return khz;
    if (khz == 0)
        return error_unsupported(error, "the kernel does not know the TSC's frequency");
    vm->counter_hz = (uint64_t)khz * 1000;
    return 0;
}

/* A message-signalled interrupt. With 32-bit APIC IDs, the rest of the ID is in the high address.
 */
int arch_route_device_interrupt(const struct vcpu *vcpu, struct error *error)
{
    uint32_t id = (uint32_t)arch_hw_id(vcpu->vm, vcpu->index);
    union {
        struct kvm_irq_routing table;
        char room[sizeof(struct kvm_irq_routing) + sizeof(struct kvm_irq_routing_entry)];
    } routing = {.room = {0}};

    routing.table.nr = 1;
    routing.table.entries[0] = (struct kvm_irq_routing_entry){
        .gsi = DEVICE_GSI,
        .type = KVM_IRQ_ROUTING_MSI,
        .u.msi = {.address_lo = (uint32_t)APIC_MMIO_BASE | (id & MSI_DESTINATION_LOW)
                                                               << MSI_DESTINATION_SHIFT,
                  .address_hi = id & ~MSI_DESTINATION_LOW,
                  .data = ABI_X86_VECTOR_DEVICE},
    };
    TRY(kvm_ioctl(vcpu->vm->kvm, vcpu->vm->fd, KVM_SET_GSI_ROUTING, &routing, error));
    return DEVICE_GSI;
}
