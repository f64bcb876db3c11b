/* The ioctls that only arm64 makes. */
#include "arch/arm64/host/arm64.h"
#include "bench/teach/arch.h"
#include "vmm/text.h"

static void decode_init(const void *argument, char *text, size_t size)
{
    const struct kvm_vcpu_init *init = argument;

    text_append(text, size, "target=%u features=0x%x", init->target, init->features[0]);
}

static void decode_register(const void *argument, char *text, size_t size)
{
    static const struct {
        uint64_t id;
        const char *name;
    } names[] = {
        {CORE_REGISTER(pc), "pc"},
        {CORE_REGISTER(regs[0]), "x0"},
        {CORE_REGISTER(regs[1]), "x1"},
        {CORE_REGISTER(pstate), "pstate"},
        {KVM_REG_ARM_TIMER_CNT, "cntvct_el0"},
        {ARM64_SYS_REG(3, 0, 0, 0, 5), "mpidr_el1"},
    };
    const struct kvm_one_reg *request = argument;
    size_t i = 0;

    while (i < COUNT_OF(names) && names[i].id != request->id)
        i++;
    if (i < COUNT_OF(names))
        text_append(text, size, "%s", names[i].name);
    else
        text_append(text, size, "register 0x%llx", request->id);
    if ((request->id & KVM_REG_SIZE_MASK) == KVM_REG_SIZE_U64)
        text_append(text, size, "=0x%llx", *(const __u64 *)request->addr);
}

static void decode_device(const void *argument, char *text, size_t size)
{
    const struct kvm_create_device *device = argument;

    text_append(text, size, "GICv%d%s", device->type == KVM_DEV_TYPE_ARM_VGIC_V2 ? 2 : 3,
                device->flags & KVM_CREATE_DEVICE_TEST ? ", only as a test" : "");
}

static void decode_gic_attribute(const void *argument, char *text, size_t size)
{
    const struct kvm_device_attr *attribute = argument;

    if (attribute->group == KVM_DEV_ARM_VGIC_GRP_ADDR)
        text_append(text, size, "frame %llu at 0x%llx", attribute->attr,
                    *(const __u64 *)attribute->addr);
    else if (attribute->group == KVM_DEV_ARM_VGIC_GRP_NR_IRQS)
        text_append(text, size, "%u interrupts", *(const __u32 *)attribute->addr);
    else if (attribute->group == KVM_DEV_ARM_VGIC_GRP_CTRL)
        text_append(text, size, "initialise");
    else
        text_append(text, size, "group=%u attr=0x%llx", attribute->group, attribute->attr);
}

const struct ioctl_note arch_ioctl_notes[] = {
    {KVM_ARM_PREFERRED_TARGET, "Which kind of processor the vCPUs can be: the host's own.",
     decode_init},
    {KVM_ARM_VCPU_INIT, "Resets the vCPU as that processor. It cannot run before.", decode_init},
    {KVM_CREATE_DEVICE, "Puts the interrupt controller, a virtual GIC, in the kernel.",
     decode_device},
    {KVM_SET_DEVICE_ATTR,
     "Places the GIC's registers in the guest's memory, and starts it once all vCPUs exist.",
     decode_gic_attribute},
    {KVM_SET_ONE_REG, "Sets the vCPU's first state, one register at a time: no firmware runs.",
     decode_register},
    {KVM_GET_ONE_REG, "Reads one of the vCPU's registers.", decode_register},
    {0},
};
