#include "arch/arm64/host/vgic.h"

#define INTERRUPTS 64 /* the fewest that KVM allows: SGIs, PPIs and 32 SPIs */

/* KVM's limit on vCPUs is that of the host's GIC, which saves making a VM to ask. */
enum gic_version vgic_version(const struct kvm *kvm, const struct vm_config *config)
{
    return kvm->max_vcpus <= GICV2_MAX_VCPUS || config->arch_features & ARM64_FEATURE_GICV2
               ? GIC_V2
               : GIC_V3;
}

static int refuse_direct_sgis(struct error *error)
{
    return error_unsupported(error, "direct SGIs need a GICv4.1 and kvm-arm.vgic_v4_enable=1 on "
                                    "the host's command line; leave out sgi=direct");
}

int vgic_check(const struct kvm *kvm, const struct vm_config *config, struct error *error)
{
    bool v2 = vgic_version(kvm, config) == GIC_V2;
    uint32_t vcpus = topology_vcpus(&config->topology);
    uint32_t limit = v2 ? GICV2_MAX_VCPUS : GICV3_MAX_VCPUS;

    if (config->irqchip != IRQCHIP_NONE && !kvm_capability(kvm, KVM_CAP_IRQCHIP))
        return error_unsupported(error, "this host has no GIC that KVM can give to guests");
    if (vcpus > limit)
        return error_unsupported(error, "%u vCPUs are over the GIC's limit of %u; use fewer", vcpus,
                                 limit);
    return v2 && config->arch_features & ARM64_FEATURE_DIRECT_SGI ? refuse_direct_sgis(error) : 0;
}

static int set_attribute(const struct vm *vm, uint32_t group, uint64_t name, const void *value,
                         struct error *error)
{
    struct kvm_device_attr attribute = {0, group, name, (uintptr_t)value};

    return kvm_ioctl(vm->kvm, vm->irqchip_fd, KVM_SET_DEVICE_ATTR, &attribute, error);
}

int vgic_create(struct vm *vm, struct error *error)
{
    const struct arm64_machine *machine = &vm->arch->machine;
    bool v3 = machine->gic == GIC_V3;
    struct kvm_create_device device = {v3 ? KVM_DEV_TYPE_ARM_VGIC_V3 : KVM_DEV_TYPE_ARM_VGIC_V2};
    int status = kvm_ioctl(vm->kvm, vm->fd, KVM_CREATE_DEVICE, &device, error);

    if (status == -ENODEV)
        return error_unsupported(error, "this host's GIC cannot act as a GICv%d; try gic=auto",
                                 machine->gic);
    TRY(status);
    vm->irqchip_fd = (int)device.fd;
    TRY(set_attribute(vm, KVM_DEV_ARM_VGIC_GRP_ADDR,
                      v3 ? KVM_VGIC_V3_ADDR_TYPE_DIST : KVM_VGIC_V2_ADDR_TYPE_DIST,
                      &machine->gic_distributor, error));
    TRY(set_attribute(vm, KVM_DEV_ARM_VGIC_GRP_ADDR,
                      v3 ? KVM_VGIC_V3_ADDR_TYPE_REDIST : KVM_VGIC_V2_ADDR_TYPE_CPU,
                      &machine->gic_cpus, error));
    return set_attribute(vm, KVM_DEV_ARM_VGIC_GRP_NR_IRQS, 0, &(uint32_t){INTERRUPTS}, error);
}

int vgic_finish(struct vm *vm, struct error *error)
{
    uint32_t typer2 = 0;
    struct kvm_device_attr attribute = {0, KVM_DEV_ARM_VGIC_GRP_DIST_REGS, GICD_TYPER2,
                                        (uintptr_t)&typer2};

    TRY(set_attribute(vm, KVM_DEV_ARM_VGIC_GRP_CTRL, KVM_DEV_ARM_VGIC_CTRL_INIT, NULL, error));
    if (!(vm->config.arch_features & ARM64_FEATURE_DIRECT_SGI))
        return 0;
    TRY(kvm_ioctl(vm->kvm, vm->irqchip_fd, KVM_GET_DEVICE_ATTR, &attribute, error));
    return typer2 & GICD_TYPER2_NASSGICAP ? 0 : refuse_direct_sgis(error);
}

/* An SPI's target is the guest's to choose, so the guest must choose this vCPU. */
int arch_route_device_interrupt(const struct vcpu *vcpu, struct error *error)
{
    (void)vcpu;
    (void)error;
    return ARCH_DEVICE_GSI;
}
