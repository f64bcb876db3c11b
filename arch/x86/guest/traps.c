/* Changes of mode: exceptions, interrupts, the gate from user mode, and the way out to it. */
#include "guest/runtime.h"

#define GENERAL_REGISTERS 15
#define RSP_SLOT GENERAL_REGISTERS

/* Bit v is set if the processor pushes an error code for vector v. */
#define VECTORS_WITH_ERROR_CODE 0x60227d00

struct trap_frame {
    uint64_t registers[GENERAL_REGISTERS];
    uint64_t vector, error_code;
    uint64_t rip, cs, rflags, rsp, ss;
};

_Noreturn void handle_exception(const struct trap_frame *frame);

/*
 * The gate is INT n, which hardware takes without an exit. PVM turns it into #UD, so that handler
 * looks at the instruction and completes it. An interrupt saves only what C code may clobber.
 */
/* clang-format off */
__asm__(
    ".text\n"
    ".balign " NUMBER(ABI_X86_STUB_BYTES) "\n"
    FUNCTION(trap_stubs)
    ".set vector, 0\n"
    ".rept " NUMBER(ABI_X86_VECTORS) "\n"
    "    .balign " NUMBER(ABI_X86_STUB_BYTES) "\n"
    "    .if vector == " NUMBER(VECTOR_UD) "\n"
    "        jmp invalid_opcode\n"
    "    .elseif vector == " NUMBER(ABI_X86_VECTOR_GATE) "\n"
    "        jmp gate\n"
    "    .elseif vector == " NUMBER(VECTOR_SPURIOUS) "\n"
    "        iretq\n"
    "    .elseif vector >= " NUMBER(EXCEPTION_VECTORS) "\n"
    "        jmp interrupt\n"
    "    .else\n"
    "        .if ((" NUMBER(VECTORS_WITH_ERROR_CODE) " >> vector) & 1) == 0\n"
    "            push $0\n"
    "        .endif\n"
    "        push $vector\n"
    "        jmp exception\n"
    "    .endif\n"
    "    .set vector, vector + 1\n"
    ".endr\n"

    FUNCTION(interrupt)
    "    .irp r, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11\n push %\\r\n .endr\n"
    "    call guest_interrupt\n"
    "    .irp r, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax\n pop %\\r\n .endr\n"
    "    iretq\n"

    FUNCTION(invalid_opcode)
    "    cmpq $gate_instruction, (%rsp)\n"
    "    jne 1f\n"
    "    movq $gate_return, (%rsp)\n"
    FUNCTION(gate)
    "    sti\n"
    "    call *%rsi\n"
    "    iretq\n"
    "1:  push $0\n"
    "    push $" NUMBER(VECTOR_UD) "\n"
    FUNCTION(exception)
    "    .irp r, r15, r14, r13, r12, r11, r10, r9, r8, rbp, rdi, rsi, rdx, rcx, rbx, rax\n"
    "        push %\\r\n"
    "    .endr\n"
    "    mov %rsp, %rdi\n"
    "    call handle_exception\n"

    FUNCTION(arch_call_kernel)
    "gate_instruction:\n"
    "    int $" NUMBER(ABI_X86_VECTOR_GATE) "\n"
    "gate_return:\n"
    "    ret\n");
/* clang-format on */

void handle_exception(const struct trap_frame *frame)
{
    struct cpu *cpu = this_cpu();
    struct abi_failure *failure = &cpu->abi.failure;

    failure->pc = frame->rip;
    failure->cause = frame->vector;
    failure->detail = frame->error_code;
    failure->address = frame->vector == VECTOR_PF ? read_cr2() : 0;
    memcpy(failure->registers, frame->registers, sizeof(frame->registers));
    failure->registers[RSP_SLOT] = frame->rsp;
    guest_fault(cpu);
}

/*
 * User mode reaches the ports both by IOPL 3 and by the TSS's bitmap. Hardware needs either; PVM
 * drops the first, and QEMU's emulated SVM ignores the second.
 */
void arch_enter_user(struct cpu *cpu, cpu_function *function)
{
    __asm__ volatile("push %0; push %1; push %2; push %3; push %4; iretq"
                     :
                     : "i"(ABI_X86_USER_DATA), "r"((uint64_t)cpu + ABI_USER_STACK_TOP),
                       "i"(RFLAGS_FIXED | RFLAGS_IF | RFLAGS_IOPL3), "i"(ABI_X86_USER_CODE),
                       "r"(function), "D"(cpu)
                     : "memory");
    __builtin_unreachable();
}
