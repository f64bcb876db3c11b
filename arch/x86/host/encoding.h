/* The little of x86's machine code that the insn probe writes. */
#pragma once

#include <stdint.h>
#include <string.h>

#define ARCH_NOP_TEXT "90"
#define ARCH_INSTRUCTION_UNIT 1
#define ARCH_JUMP_BYTES 5
#define OPCODE_JMP_REL32 0xe9

/* A jump from `at` to `at + distance`, which is near and ahead. */
static inline void arch_write_jump(unsigned char *at, size_t distance)
{
    uint32_t displacement = (uint32_t)(distance - ARCH_JUMP_BYTES);

    at[0] = OPCODE_JMP_REL32;
    memcpy(at + 1, &displacement, sizeof(displacement));
}
