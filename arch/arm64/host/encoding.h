/* The little of arm64's machine code that the insn probe writes. */
#pragma once

#include <stdint.h>
#include <string.h>

#define ARCH_NOP_TEXT "1f2003d5"
#define ARCH_INSTRUCTION_UNIT 4
#define ARCH_JUMP_BYTES 4
#define OPCODE_B 0x14000000U

/* A branch from `at` to `at + distance`, which is near and ahead. */
static inline void arch_write_jump(unsigned char *at, size_t distance)
{
    uint32_t branch = OPCODE_B | (uint32_t)(distance / ARCH_INSTRUCTION_UNIT);

    memcpy(at, &branch, sizeof(branch));
}
