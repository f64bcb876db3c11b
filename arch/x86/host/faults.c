/* Describing an x86 vCPU that went wrong. */
#include <inttypes.h>

#include "arch/x86/host/state.h"
#include "vmm/text.h"

int arch_vcpu_whereabouts(const struct vcpu *vcpu, uint64_t *pc, bool *halted, struct error *error)
{
    struct kvm_mp_state state;
    struct kvm_regs regs;

    TRY(kvm_ioctl(vcpu->vm->kvm, vcpu->fd, KVM_GET_REGS, &regs, error));
    TRY(kvm_ioctl(vcpu->vm->kvm, vcpu->fd, KVM_GET_MP_STATE, &state, error));
    *pc = regs.rip;
    *halted = state.mp_state == KVM_MP_STATE_HALTED;
    return 0;
}

void arch_describe_fault(const struct abi_failure *failure, char *text, size_t size)
{
    static const char *const names[] = {
        "#DE (divide error)",
        "#DB (debug)",
        "an NMI",
        "#BP (breakpoint)",
        "#OF (overflow)",
        "#BR (bound range)",
        "#UD (invalid opcode)",
        "#NM (no FPU)",
        "#DF (double fault)",
        "a coprocessor overrun",
        "#TS (invalid TSS)",
        "#NP (segment not present)",
        "#SS (stack fault)",
        "#GP (general protection)",
        "#PF (page fault)",
    };

    if (failure->cause < COUNT_OF(names))
        text_append(text, size, "%s", names[failure->cause]);
    else
        text_append(text, size, "exception %" PRIu64, failure->cause);
    if (failure->cause == VECTOR_PF)
        text_append(text, size, " for address 0x%" PRIx64, failure->address);
    if (failure->detail)
        text_append(text, size, " with error code 0x%" PRIx64, failure->detail);
}

void arch_saved_registers(const struct abi_failure *failure, struct registers *registers)
{
    static const char *const names[] = {"rax", "rbx", "rcx", "rdx", "rsi", "rdi", "rbp", "r8",
                                        "r9",  "r10", "r11", "r12", "r13", "r14", "r15", "rsp"};

    *registers = (struct registers){failure->pc, COUNT_OF(names)};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        text_append(registers->list[i].name, sizeof(registers->list[i].name), "%s", names[i]);
        registers->list[i].value = failure->registers[i];
    }
}
