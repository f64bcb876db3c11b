/* The little of x86's machine code that the insn probe writes. */
#pragma once

#include <stddef.h>

#define ARCH_NOP_TEXT "90"
#define ARCH_INSTRUCTION_UNIT 1
#define ARCH_JUMP_BYTES 2
#define OPCODE_JMP_REL8 0xeb

/* A jump from `at` to `at + distance`, which is near and ahead. */
static inline void arch_write_jump(unsigned char *at, size_t distance)
{
    at[0] = OPCODE_JMP_REL8;
    at[1] = (unsigned char)(distance - ARCH_JUMP_BYTES);
}
