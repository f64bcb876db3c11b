/* KVM's tracepoints and the guest's counter on arm64. */
#include <sys/ioctl.h>

#include "bench/trace/arch.h"
#include "vmm/arch.h"

#define EXCEPTION_TRAP 2 /* the only kind of exit that has an exception class */
#define COUNTER_READINGS 32

enum {
    TABLE_EXCEPTIONS,
    TABLE_EXCEPTION_CLASSES
};

/* The VGIC traces its input lines. No tracepoint marks an SGI. */
const struct tracepoint_names arch_tracepoints = {
    .exit_class = "ret",
    .exit_code = "esr_ec",
    .exit_pc = "vcpu_pc",
    .interrupt = "vgic_update_irq_pending",
    .interrupt_vcpu = "vcpu_id",
    .interrupt_level = "level",
};

struct exit_symbol arch_exit_symbol(uint64_t exit_class, uint64_t exit_code)
{
    return exit_class == EXCEPTION_TRAP ? (struct exit_symbol){TABLE_EXCEPTION_CLASSES, exit_code}
                                        : (struct exit_symbol){TABLE_EXCEPTIONS, exit_class};
}

const char *arch_register_exit_filter(const char *backend)
{
    (void)backend;
    return "ret == 2 && esr_ec == 0x18";
}

/* KVM does not give the offset, but it reads the guest's counter between two readings of ours. */
bool arch_counter_offset(const struct vcpu *vcpu, struct offset_bounds *bounds)
{
    uint64_t guest = 0;
    struct kvm_one_reg counter = {KVM_REG_ARM_TIMER_CNT, (uintptr_t)&guest};

    for (int i = 0; i < COUNTER_READINGS; i++) {
        uint64_t before = host_counter();

        if (ioctl(vcpu->fd, KVM_GET_ONE_REG, &counter))
            return false;

        struct offset_bounds found = {(int64_t)(guest - host_counter()), (int64_t)(guest - before)};
        if (i == 0 || found.low > bounds->low)
            bounds->low = found.low;
        if (i == 0 || found.high < bounds->high)
            bounds->high = found.high;
    }
    return true;
}
