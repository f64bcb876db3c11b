/* The machine code that the insn probe runs. */
#pragma once

#include "vmm/error.h"
#include "vmm/text.h"
#include "vmm/util.h"

/* The guest's symbols for the slots that take `bytes` and `setup`. */
#define INSN_SLOT_PREFIX "insn_slot."
#define INSN_SETUP_PREFIX "insn_setup."
#define INSN_MAX_BYTES 240
#define MAX_INSTRUCTION_BYTES 15 /* on either architecture */

struct insn_bytes {
    size_t count;
    /* There is room for the instruction that crosses the limit, so that it can be named. */
    unsigned char bytes[INSN_MAX_BYTES + MAX_INSTRUCTION_BYTES];
};

/*
 * Reads @FILE, or pairs of hexadecimal digits in the order of memory, with or without spaces
 * between pairs. It stops when `parsed` is full, which is past INSN_MAX_BYTES.
 */
int insn_parse(const char *text, struct insn_bytes *parsed, struct error *error);
