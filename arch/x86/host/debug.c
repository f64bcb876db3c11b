/* An x86 vCPU's registers, and single steps. */
#include "vmm/debug.h"

#include "arch/x86/host/state.h"

#define BREAKPOINTS 4
#define DR7_GLOBAL_ENABLE(index) (2ULL << 2 * (index))

int arch_read_registers(const struct vcpu *vcpu, struct registers *registers, struct error *error)
{
    struct kvm_regs regs;

    TRY(kvm_ioctl(vcpu->vm->kvm, vcpu->fd, KVM_GET_REGS, &regs, error));
    /* clang-format off */
#define NAMED(name) {#name, regs.name}
    *registers = (struct registers){regs.rip, 0, {
        NAMED(rax), NAMED(rbx), NAMED(rcx), NAMED(rdx), NAMED(rsi), NAMED(rdi), NAMED(rbp),
        NAMED(r8), NAMED(r9), NAMED(r10), NAMED(r11), NAMED(r12), NAMED(r13), NAMED(r14),
        NAMED(r15), NAMED(rsp), NAMED(rflags)}};
    /* clang-format on */
    while (*registers->list[registers->count].name)
        registers->count++;
    return 0;
}

/* KVM steps with the trap flag, which the processor clears on its way into a handler. */
int arch_single_step(const struct vcpu *vcpu, const uint64_t *stops, size_t count,
                     struct error *error)
{
    struct kvm_guest_debug debug = {.control = KVM_GUESTDBG_ENABLE | KVM_GUESTDBG_SINGLESTEP};

    for (size_t i = 0; i < min_u64(count, BREAKPOINTS); i++) {
        debug.control |= KVM_GUESTDBG_USE_HW_BP;
        debug.arch.debugreg[i] = stops[i];
        debug.arch.debugreg[7] |= DR7_GLOBAL_ENABLE(i);
    }
    return kvm_ioctl(vcpu->vm->kvm, vcpu->fd, KVM_SET_GUEST_DEBUG, &debug, error);
}
