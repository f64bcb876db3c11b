/* Changes of mode: exceptions, interrupts, the gate from user mode, and the way out to it. */
#include "guest/mapping.h"

#define GENERAL_REGISTERS 31
#define SP_SLOT GENERAL_REGISTERS

struct trap_frame {
    uint64_t registers[GENERAL_REGISTERS];
    uint64_t vector;
};

/* Returns only if the instruction can be tried again. */
void handle_exception(const struct trap_frame *frame);

/*
 * Of the 16 vectors, 5 and 9 are IRQs from EL1 and EL0, and 8 is where the gate's SVC arrives. An
 * interrupt saves only what C code may clobber, and never nests. The gate is entered by a call, so
 * it has only its return state to keep from the interrupts that it lets in.
 */
/* clang-format off */
__asm__(
    ".macro push a, b\n stp \\a, \\b, [sp, -16]!\n .endm\n"
    ".macro pop a, b\n ldp \\a, \\b, [sp], 16\n .endm\n"
    ".text\n"
    ".balign " NUMBER(VECTOR_TABLE_ALIGNMENT) "\n"
    FUNCTION(vectors)
    ".set vector, 0\n"
    ".rept 16\n"
    "    .balign " NUMBER(VECTOR_BYTES) "\n"
    "    .if vector == 5 || vector == 9\n"
    "        b interrupt\n"
    "    .else\n"
    "        push x30, xzr\n"
    "        .if vector == 8\n"
    "            mrs x30, esr_el1\n"
    "            ubfx x30, x30, " NUMBER(ESR_EC_SHIFT) ", " NUMBER(ESR_EC_BITS) "\n"
    "            cmp x30, " NUMBER(EC_SVC64) "\n"
    "            b.eq gate\n"
    "        .endif\n"
    "        mov x30, vector\n"
    "        b exception\n"
    "    .endif\n"
    "    .set vector, vector + 1\n"
    ".endr\n"

    FUNCTION(interrupt)
    "    push x0, x1;   push x2, x3;   push x4, x5;   push x6, x7;   push x8, x9\n"
    "    push x10, x11; push x12, x13; push x14, x15; push x16, x17; push x18, x30\n"
    "    bl gic_handle_interrupt\n"
    "    pop x18, x30;  pop x16, x17;  pop x14, x15;  pop x12, x13;  pop x10, x11\n"
    "    pop x8, x9;    pop x6, x7;    pop x4, x5;    pop x2, x3;    pop x0, x1\n"
    "    eret\n"

    FUNCTION(gate)
    "    mrs x2, elr_el1\n"
    "    mrs x3, spsr_el1\n"
    "    push x2, x3\n"
    "    msr daifclr, " NUMBER(DAIF_IRQ) "\n"
    "    blr x1\n"
    "    msr daifset, " NUMBER(DAIF_IRQ) "\n"
    "    pop x2, x3\n"
    "    msr elr_el1, x2\n"
    "    msr spsr_el1, x3\n"
    "    pop x30, x2\n"
    "    eret\n"

    FUNCTION(exception)
    "    str x30, [sp, 8]\n"
    "    push x28, x29; push x26, x27; push x24, x25; push x22, x23; push x20, x21\n"
    "    push x18, x19; push x16, x17; push x14, x15; push x12, x13; push x10, x11\n"
    "    push x8, x9;   push x6, x7;   push x4, x5;   push x2, x3;   push x0, x1\n"
    "    mov x0, sp\n"
    "    bl handle_exception\n"
    "    pop x0, x1;    pop x2, x3;    pop x4, x5;    pop x6, x7;    pop x8, x9\n"
    "    pop x10, x11;  pop x12, x13;  pop x14, x15;  pop x16, x17;  pop x18, x19\n"
    "    pop x20, x21;  pop x22, x23;  pop x24, x25;  pop x26, x27;  pop x28, x29\n"
    "    pop x30, xzr\n"
    "    eret\n"

    FUNCTION(arch_call_kernel)
    "    svc 0\n"
    "    ret\n");
/* clang-format on */

static bool is_translation_fault(const struct trap_frame *frame, uint64_t esr)
{
    return frame->vector % VECTORS_PER_ORIGIN == 0 &&
           (ESR_EC(esr) == EC_DATA_ABORT || ESR_EC(esr) == EC_DATA_ABORT_LOWER) &&
           ESR_DFSC_TYPE(esr) == DFSC_TRANSLATION_FAULT;
}

void handle_exception(const struct trap_frame *frame)
{
    struct cpu *cpu = this_cpu();
    struct abi_failure *failure = &cpu->abi.failure;
    bool on_this_stack = read_sysreg(spsr_el1) & PSTATE_SP_ELX;
    uint64_t esr = read_sysreg(esr_el1), address = read_sysreg(far_el1);

    if (is_translation_fault(frame, esr) && mapping_repair(cpu, address))
        return;
    failure->pc = read_sysreg(elr_el1);
    failure->cause = esr;
    failure->detail = frame->vector;
    failure->address = address;
    memcpy(failure->registers, frame->registers, sizeof(frame->registers));
    failure->registers[SP_SLOT] = on_this_stack ? (uint64_t)(frame + 1) : read_sysreg(sp_el0);
    guest_fault(cpu);
}

/* An interrupt would overwrite the return state, so they are masked until the ERET. */
void arch_enter_user(struct cpu *cpu, cpu_function *function)
{
    interrupts_disable();
    write_sysreg(sp_el0, (uint64_t)cpu + ABI_USER_STACK_TOP);
    write_sysreg(elr_el1, function);
    write_sysreg(spsr_el1, PSTATE_EL0T);

    register struct cpu *argument __asm__("x0") = cpu;
    __asm__ volatile("eret" : : "r"(argument) : "memory");
    __builtin_unreachable();
}
