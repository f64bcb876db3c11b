/* An arm64 vCPU's registers, and single steps. */
#include "vmm/debug.h"

#include "arch/arm64/host/state.h"
#include "vmm/memory.h"
#include "vmm/text.h"

#define GENERAL_REGISTERS 31
#define LONGEST_ATOMIC 4 /* a compare-and-swap: load, compare, branch, store */
#define ID_STRIDE (CORE_REGISTER(regs[1]) - CORE_REGISTER(regs[0]))
#define SP_EL1 (KVM_REG_ARM64 | KVM_REG_SIZE_U64 | KVM_REG_ARM_CORE | KVM_REG_ARM_CORE_REG(sp_el1))

static int read_register(const struct vcpu *vcpu, uint64_t id, uint64_t *value, struct error *error)
{
    struct kvm_one_reg request = {id, (uintptr_t)value};

    return kvm_ioctl(vcpu->vm->kvm, vcpu->fd, KVM_GET_ONE_REG, &request, error);
}

int arch_read_registers(const struct vcpu *vcpu, struct registers *registers, struct error *error)
{
    enum {
        SP = GENERAL_REGISTERS,
        PSTATE,
        COUNT
    };

    *registers = (struct registers){.count = COUNT, .list = {[SP] = {"sp"}, [PSTATE] = {"pstate"}}};
    for (unsigned i = 0; i < GENERAL_REGISTERS; i++) {
        text_append(registers->list[i].name, sizeof(registers->list[i].name), "x%u", i);
        TRY(read_register(vcpu, CORE_REGISTER(regs[0]) + i * ID_STRIDE, &registers->list[i].value,
                          error));
    }
    TRY(read_register(vcpu, CORE_REGISTER(pstate), &registers->list[PSTATE].value, error));

    bool own_stack = (registers->list[PSTATE].value & PSR_MODE_MASK) == PSR_MODE_EL1h;
    TRY(read_register(vcpu, own_stack ? SP_EL1 : CORE_REGISTER(sp), &registers->list[SP].value,
                      error));
    return read_register(vcpu, CORE_REGISTER(pc), &registers->pc, error);
}

/*
 * If an exclusive load and its store begin at `pc`, finds where they can end, and returns how many
 * places those are: at most two, which is as many breakpoints as every core has.
 */
static size_t find_ends_of_atomic(const struct vm *vm, uint64_t pc, uint64_t ends[2])
{
    const uint32_t *code = memory_at(vm, pc, LONGEST_ATOMIC * sizeof(*code));
    size_t count = 0;

    if (!code || pc % sizeof(*code) || !IS_LOAD_EXCLUSIVE(code[0]))
        return 0;
    for (int i = 1; i < LONGEST_ATOMIC; i++) {
        if (IS_STORE_EXCLUSIVE(code[i])) {
            ends[count++] = pc + (uint64_t)(i + 1) * sizeof(*code);
            return count;
        }
        if (IS_BRANCH_IMM19(code[i]) && count == 0)
            ends[count++] = pc + (uint64_t)(i + BRANCH_IMM19(code[i])) * sizeof(*code);
        else if (IS_BRANCH_OR_SYSTEM(code[i]))
            break;
    }
    return 0;
}

/*
 * A step that takes an exception ends at its vector, so `stops` are not needed. But a step is an
 * exception itself, after which an exclusive store always fails: an atomic runs to a breakpoint.
 */
int arch_single_step(const struct vcpu *vcpu, const uint64_t *stops, size_t count,
                     struct error *error)
{
    struct kvm_guest_debug debug = {.control = KVM_GUESTDBG_ENABLE};
    uint64_t pc = 0, ends[2];

    (void)stops, (void)count;
    TRY(read_register(vcpu, CORE_REGISTER(pc), &pc, error));

    size_t breakpoints = find_ends_of_atomic(vcpu->vm, pc, ends);
    for (size_t i = 0; i < breakpoints; i++) {
        debug.arch.dbg_bvr[i] = ends[i];
        debug.arch.dbg_bcr[i] = DBGBCR_E | DBGBCR_PMC_EL1_EL0 | DBGBCR_BAS_A64;
    }
    debug.control |= breakpoints ? KVM_GUESTDBG_USE_HW : KVM_GUESTDBG_SINGLESTEP;
    return kvm_ioctl(vcpu->vm->kvm, vcpu->fd, KVM_SET_GUEST_DEBUG, &debug, error);
}
