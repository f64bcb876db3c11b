/* The exits to the monitor that only x86 has: port I/O, HLT and MSRs. */
#include <string.h>

#include "arch/x86/host/state.h"
#include "vmm/clock.h"
#include "vmm/devices.h"

#define PM_TIMER_HZ 3579545
#define PM_TIMER_MASK 0xffffffU

/* ACPI's power-management timer: the one device here that does any work, as it would in QEMU. */
static void read_pm_timer(void *data)
{
    uint32_t value = (uint32_t)ns_to_ticks(monotonic_ns(), PM_TIMER_HZ) & PM_TIMER_MASK;

    memcpy(data, &value, sizeof(value));
}

static enum exit_type answer_port(struct vcpu *vcpu)
{
    struct kvm_run *run = vcpu->run;
    void *data = (char *)run + run->io.data_offset;
    bool is_write = run->io.direction == KVM_EXIT_IO_OUT;

    if (run->io.port == ABI_PORT_NULL)
        device_null(vcpu->vm, is_write, data, run->io.size);
    else if (run->io.port == ABI_PORT_PM_TIMER && !is_write && run->io.size == sizeof(uint32_t))
        read_pm_timer(data);
    else
        return run->io.port == ABI_PORT_DOORBELL ? EXIT_CALL : EXIT_FAULT;
    return EXIT_PIO;
}

__attribute__((noinline)) static enum exit_type answer(struct vcpu *vcpu)
{
    struct kvm_run *run = vcpu->run;

    switch (run->exit_reason) {
    case KVM_EXIT_IO:
        return answer_port(vcpu);
    case KVM_EXIT_HLT:
        return EXIT_HLT;
    case KVM_EXIT_X86_RDMSR:
    case KVM_EXIT_X86_WRMSR:
        device_null(vcpu->vm, run->exit_reason == KVM_EXIT_X86_WRMSR, &run->msr.data,
                    sizeof(run->msr.data));
        run->msr.error = 0;
        return EXIT_MSR;
    default:
        return EXIT_FAULT;
    }
}

/* A write to the null port needs no answer. It is the most timed exit, so it is told apart first.
 */
HOT enum exit_type arch_handle_exit(struct vcpu *vcpu)
{
    const struct kvm_run *run = vcpu->run;

    if (run->exit_reason == KVM_EXIT_IO && run->io.port == ABI_PORT_NULL &&
        run->io.direction == KVM_EXIT_IO_OUT && !vcpu->vm->device_delay_ticks)
        return EXIT_PIO;
    return answer(vcpu);
}
