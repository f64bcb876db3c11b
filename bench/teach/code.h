/* A guest's code, read an instruction at a time, with its symbols. */
#pragma once

#include <stdio.h>

#include "bench/teach/decoder.h"
#include "bench/util/phrase.h"
#include "vmm/image.h"

/* The local symbols that the guest leaves just inside its two timestamps. */
#define MARK_BEGIN "timed_begin."
#define MARK_END "timed_end."
#define MARK_VARIANT "variant." /* left by VARIANT() */

/* The mnemonics of both architectures; none means something else on the other. */
#define CALLS "call|bl|blr"
#define JUMPS "jmp|b"
#define BRANCHES "j*|b|b.*|cbz|cbnz|tbz|tbnz"
#define DEAD_ENDS "ret|iretq|eret|br|ud2"

struct code {
    struct image image;
    struct decoder *decoder;
    uint64_t base, size;
    const unsigned char *bytes; /* the image's; point it at a VM's memory to read that instead */
};

/* Only the decoder can be missing after a failure: the rest still works, showing no text. */
int code_open(struct code *code, struct image image, struct error *error);
void code_close(struct code *code);

bool code_is_x86(const struct code *code);
const char *code_name(const struct code *code, const Elf64_Sym *symbol);
uint64_t code_function_end(const struct code *code, const Elf64_Sym *function);
/* The name of a symbol at this address that starts with `prefix`, or NULL. */
const char *code_mark(const struct code *code, const char *prefix, uint64_t address);
/* The name of the function that holds an address, or "". */
const char *code_function(const struct code *code, uint64_t address);

/* "function+0x12". */
struct phrase code_place(const struct code *code, uint64_t address);

/* The instruction at an address, and the one that ends there. Their size is zero if none does. */
struct instruction code_at(const struct code *code, uint64_t address);
struct instruction code_before(const struct code *code, uint64_t address);

/* Whether the mnemonic is among some globs that '|' separates. */
bool instruction_is(const struct instruction *instruction, const char *globs);
/* The number in its last operand, such as a branch's target, or zero. */
uint64_t instruction_number(const struct instruction *instruction);

/* "mnemonic operands <the symbol they name>". */
struct phrase code_describe(const struct code *code, const struct instruction *instruction);
/* One line of a listing: address, bytes and text. */
void code_print(const struct code *code, const struct instruction *instruction, FILE *out);
