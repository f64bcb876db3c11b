/* The machine code that the insn probe runs. */
#pragma once

#include "vmm/error.h"
#include "vmm/text.h"
#include "vmm/util.h"

/* The guest's symbols for the slots that take `bytes` and `setup`. */
#define INSN_SLOT_PREFIX "insn_slot."
#define INSN_SETUP_PREFIX "insn_setup."
#define INSN_MAX_BYTES 240
#define INSN_LONGEST 15 /* one instruction, on either architecture */

struct insn_bytes {
    size_t count;
    unsigned char bytes[INSN_MAX_BYTES + INSN_LONGEST]; /* with the one that crosses the limit */
};

/*
 * Reads the parameter `name`: @FILE, or pairs of hexadecimal digits in the order of memory, with or
 * without spaces between pairs.
 */
int insn_parse(const char *name, const char *text, struct insn_bytes *parsed, struct error *error);

/* The library has no disassembler. A program that has one sets this, to name what does not fit. */
extern void (*insn_describe_excess)(const struct insn_bytes *code, struct error *error);
