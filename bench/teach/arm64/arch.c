/* What the teaching commands say about arm64. The functions are those of Linux 6.12. */
#include "bench/teach/arch.h"

#include <fnmatch.h>
#include <inttypes.h>

#include "arch/arm64/host/arm64.h"

const char *const arch_places[PLACES] = {
    [PLACE_DISPATCH] = "handle_exit",
    [PLACE_RUN_IOCTL] = "kvm_handle_mmio_return",
    [PLACE_HALT] = "kvm_handle_wfx, kvm_vcpu_wfi",

    [PLACE_SEND] = "vgic_v3_dispatch_sgi or vgic_mmio_write_sgir",
    [PLACE_KICK] = "vgic_queue_irq_unlock, kvm_vcpu_kick",
    [PLACE_INJECT] = "kvm_vgic_flush_hwstate",
    [PLACE_TIMER] = "kvm_bg_timer_expire or kvm_arch_timer_handler",

    [PLACE_SPIN] = "kvm_handle_wfx, kvm_vcpu_on_spin",
};

const char arch_flush_story[] = "drops the entries with no exit; a broadcast TLBI reaches every "
                                "host CPU, and the DSB after it waits for them all";
const char arch_interrupt_story[] =
    "The GIC's virtual CPU interface acknowledges and ends interrupts without an exit. GICv4.1 "
    "also delivers SGIs without one, but sending still traps.";

const char arch_doorbell_name[] = "doorbell (KVM_EXIT_MMIO)";

const struct named arch_ioctl_reasons[] = {
    {KVM_ARM_PREFERRED_TARGET, "Which kind of processor the vCPUs can be: the host's own."},
    {KVM_ARM_VCPU_INIT, "Resets the vCPU as that processor. It cannot run before."},
    {KVM_CREATE_DEVICE, "Puts the interrupt controller, a virtual GIC, in the kernel."},
    {KVM_SET_DEVICE_ATTR,
     "Places the GIC's registers in the guest's memory, and starts it once all vCPUs exist."},
    {KVM_SET_ONE_REG, "Sets the vCPU's first state, one register at a time: no firmware runs."},
    {KVM_GET_ONE_REG, "Reads one of the vCPU's registers."},
    {0},
};

static struct phrase register_name(uint64_t id)
{
    static const struct named names[] = {
        {CORE_REGISTER(pc), "pc"},
        {CORE_REGISTER(regs[0]), "x0"},
        {CORE_REGISTER(regs[1]), "x1"},
        {CORE_REGISTER(pstate), "pstate"},
        {KVM_REG_ARM_TIMER_CNT, "cntvct_el0"},
        {ARM64_SYS_REG(3, 0, 0, 0, 5), "mpidr_el1"},
        {0},
    };
    const char *name = text_for(names, id);

    return name ? phrase_of("%s", name) : phrase_of("register 0x%" PRIx64, id);
}

struct phrase arch_ioctl_argument(const struct kvm_call *call)
{
    const void *argument = (const void *)call->argument;
    const struct kvm_vcpu_init *init = argument;
    const struct kvm_one_reg *reg = argument;
    const struct kvm_create_device *device = argument;
    const struct kvm_device_attr *attribute = argument;

    switch (call->request) {
    case KVM_ARM_PREFERRED_TARGET:
    case KVM_ARM_VCPU_INIT:
        return phrase_of("target=%u features=0x%x", init->target, init->features[0]);
    case KVM_GET_ONE_REG:
    case KVM_SET_ONE_REG:
        if ((reg->id & KVM_REG_SIZE_MASK) != KVM_REG_SIZE_U64)
            return register_name(reg->id);
        return phrase_of("%s=0x%llx", register_name(reg->id).text, *(const __u64 *)reg->addr);
    case KVM_CREATE_DEVICE:
        return phrase_of("%s%s",
                         device->type == KVM_DEV_TYPE_ARM_VGIC_ITS  ? "ITS"
                         : device->type == KVM_DEV_TYPE_ARM_VGIC_V2 ? "GICv2"
                                                                    : "GICv3",
                         device->flags & KVM_CREATE_DEVICE_TEST ? ", only as a test" : "");
    case KVM_SET_DEVICE_ATTR:
        if (attribute->group == KVM_DEV_ARM_VGIC_GRP_ADDR)
            return phrase_of("frame %llu at 0x%llx", attribute->attr,
                             *(const __u64 *)attribute->addr);
        if (attribute->group == KVM_DEV_ARM_VGIC_GRP_NR_IRQS)
            return phrase_of("%u interrupts", *(const __u32 *)attribute->addr);
        if (attribute->group == KVM_DEV_ARM_VGIC_GRP_CTRL)
            return phrase_of("initialise");
        return phrase_of("group=%u attr=0x%llx", attribute->group, attribute->attr);
    default:
        return phrase_of("%#" PRIxPTR, call->argument);
    }
}

/* KVM moves past a load or store only when the monitor has answered it. */
enum cause arch_cause_of_return(const struct vcpu *vcpu, const struct code *code, uint64_t pc)
{
    (void)vcpu, (void)code, (void)pc;
    return CAUSE_AT_PC;
}

/* HVC is a call, so its return address is the next instruction. */
enum cause arch_cause_of_exit(const char *reason)
{
    if (!fnmatch("@(IRQ|SERROR)", reason, FNM_EXTMATCH))
        return CAUSE_ELSEWHERE;
    return fnmatch("HVC*", reason, 0) ? CAUSE_AT_PC : CAUSE_BEFORE_PC;
}
