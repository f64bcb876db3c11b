/* Machine code to text, by capstone. Opening a decoder is what loads that library. */
#pragma once

#include <elf.h>

#include "bench/probes/insn.h"

struct instruction {
    uint64_t address;
    size_t size;
    unsigned char bytes[MAX_INSTRUCTION_BYTES];
    char mnemonic[32];
    char operands[160];
};

struct decoder;

/* `machine` is EM_X86_64 or EM_AARCH64. */
int decoder_open(Elf64_Half machine, struct decoder **opened, struct error *error);
void decoder_close(struct decoder *decoder); /* accepts NULL */

/* Decodes the first instruction of at least one byte. What is none becomes "(unknown)". */
struct instruction decoder_read(const struct decoder *decoder, const unsigned char *bytes,
                                size_t size, uint64_t address);
