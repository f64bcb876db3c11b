/* Describing an arm64 vCPU that went wrong. */
#include <inttypes.h>

#include "arch/arm64/host/state.h"
#include "vmm/memory.h"
#include "vmm/text.h"

#define SP_SLOT 31

static bool is_wfi(const struct vm *vm, uint64_t address)
{
    const uint32_t *instruction = memory_at(vm, address, sizeof(*instruction));

    return instruction && address % sizeof(*instruction) == 0 && *instruction == INSTRUCTION_WFI;
}

/* KVM has no state for "in WFI": it steps past the instruction, and then blocks. */
int arch_vcpu_whereabouts(const struct vcpu *vcpu, uint64_t *pc, bool *halted, struct error *error)
{
    struct kvm_one_reg request = {CORE_REGISTER(pc), (uintptr_t)pc};

    TRY(kvm_ioctl(vcpu->vm->kvm, vcpu->fd, KVM_GET_ONE_REG, &request, error));
    *halted = is_wfi(vcpu->vm, *pc) || is_wfi(vcpu->vm, *pc - sizeof(uint32_t));
    return 0;
}

/* `cause` is ESR_EL1, and `detail` the number of the vector. */
void arch_describe_fault(const struct abi_failure *failure, char *text, size_t size)
{
    static const char *const asynchronous[VECTORS_PER_ORIGIN] = {NULL, "an IRQ", "an FIQ",
                                                                 "an SError"};
    static const struct {
        const char *name;
        bool has_address;
    } classes[1 << ESR_EC_BITS] = {
        [EC_UNKNOWN] = {"an undefined instruction"},
        [EC_WFX] = {"a trapped WFI or WFE"},
        [EC_FP] = {"a floating-point trap"},
        [EC_ILLEGAL_STATE] = {"an illegal return"},
        [EC_SVC64] = {"an SVC"},
        [EC_SYSREG] = {"a trapped system register"},
        [EC_INSTRUCTION_ABORT_LOWER] = {"an instruction abort", true},
        [EC_INSTRUCTION_ABORT] = {"an instruction abort", true},
        [EC_PC_ALIGNMENT] = {"a misaligned PC", true},
        [EC_DATA_ABORT_LOWER] = {"a data abort", true},
        [EC_DATA_ABORT] = {"a data abort", true},
        [EC_SP_ALIGNMENT] = {"a misaligned stack pointer"},
        [EC_BRK] = {"a breakpoint"},
    };
    const char *interrupt = asynchronous[failure->detail % VECTORS_PER_ORIGIN];
    uint64_t class = ESR_EC(failure->cause);

    if (interrupt) {
        text_append(text, size, "%s", interrupt);
        return;
    }
    text_append(text, size, "%s", classes[class].name ? classes[class].name : "an exception");
    if (classes[class].has_address)
        text_append(text, size, " for address 0x%" PRIx64, failure->address);
    text_append(text, size, " (ESR 0x%" PRIx64 ")", failure->cause);
}

void arch_saved_registers(const struct abi_failure *failure, struct registers *registers)
{
    *registers =
        (struct registers){failure->pc, SP_SLOT + 1, {{"sp", failure->registers[SP_SLOT]}}};
    for (int i = 0; i < SP_SLOT; i++) {
        text_append(registers->list[i + 1].name, sizeof(registers->list[i + 1].name), "x%d", i);
        registers->list[i + 1].value = failure->registers[i];
    }
}
