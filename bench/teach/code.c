#include "bench/teach/code.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "vmm/text.h"

int code_open(struct code *code, struct image image, struct error *error)
{
    const Elf64_Phdr *segment = &image.segments[0];

    *code = (struct code){image, NULL, segment->p_vaddr, segment->p_filesz,
                          image.file + segment->p_offset};
    return decoder_open(image.header->e_machine, &code->decoder, error);
}

void code_close(struct code *code)
{
    decoder_close(code->decoder);
    code->decoder = NULL;
}

bool code_is_x86(const struct code *code)
{
    return code->image.header->e_machine == EM_X86_64;
}

const char *code_name(const struct code *code, const Elf64_Sym *symbol)
{
    return code->image.names + symbol->st_name;
}

const char *code_function(const struct code *code, uint64_t address)
{
    const Elf64_Sym *function = image_function(&code->image, address);

    return function ? code_name(code, function) : "";
}

/* A function written in assembly may have no size. It then ends where the next begins. */
uint64_t code_function_end(const struct code *code, const Elf64_Sym *function)
{
    uint64_t end = code->base + code->size;

    if (function->st_size)
        return function->st_value + function->st_size;
    for (size_t i = 0; i < code->image.symbol_count; i++)
        if (ELF64_ST_TYPE(code->image.symbols[i].st_info) == STT_FUNC &&
            code->image.symbols[i].st_value > function->st_value)
            end = min_u64(end, code->image.symbols[i].st_value);
    return end;
}

const char *code_mark(const struct code *code, const char *prefix, uint64_t address)
{
    for (size_t i = 0; i < code->image.symbol_count; i++) {
        const char *name = code_name(code, &code->image.symbols[i]);

        if (code->image.symbols[i].st_value == address && !strncmp(name, prefix, strlen(prefix)))
            return name;
    }
    return NULL;
}

struct phrase code_place(const struct code *code, uint64_t address)
{
    struct phrase place = {""};

    image_describe(&code->image, address, place.text, sizeof(place.text));
    return place;
}

struct instruction code_at(const struct code *code, uint64_t address)
{
    uint64_t offset = address - code->base;

    if (!code->decoder || offset >= code->size)
        return (struct instruction){address};
    return decoder_read(code->decoder, code->bytes + offset, code->size - offset, address);
}

/* x86 cannot be decoded backwards, so this starts from the top of the function. */
struct instruction code_before(const struct code *code, uint64_t address)
{
    const Elf64_Sym *function = image_function(&code->image, address - 1);
    struct instruction next = code_at(code, function ? function->st_value : 0);

    while (next.size && next.address + next.size < address)
        next = code_at(code, next.address + next.size);
    return next.address + next.size == address ? next : (struct instruction){address};
}

bool instruction_is(const struct instruction *instruction, const char *globs)
{
    return !fnmatch(phrase_of("@(%s)", globs).text, instruction->mnemonic, FNM_EXTMATCH);
}

uint64_t instruction_number(const struct instruction *instruction)
{
    const char *last = strrchr(instruction->operands, ' ');

    last = last ? last + 1 : instruction->operands;
    return strtoull(last + (*last == '#'), NULL, 0);
}

/* The address that an x86 operand such as [rip + 0x10] stands for, or else the last number. */
static uint64_t named_address(const struct instruction *instruction)
{
    static const char relative[] = "[rip + ";
    const char *found = strstr(instruction->operands, relative);

    if (found)
        return instruction->address + instruction->size +
               strtoull(found + strlen(relative), NULL, 0);
    return instruction_is(instruction, "adrp") ? 0 : instruction_number(instruction);
}

static const char *variable_at(const struct code *code, uint64_t address)
{
    for (size_t i = 0; i < code->image.symbol_count; i++) {
        const Elf64_Sym *symbol = &code->image.symbols[i];

        if (ELF64_ST_TYPE(symbol->st_info) == STT_OBJECT &&
            address - symbol->st_value < symbol->st_size)
            return code_name(code, symbol);
    }
    return NULL;
}

struct phrase code_describe(const struct code *code, const struct instruction *instruction)
{
    uint64_t address = named_address(instruction);
    const char *variable = variable_at(code, address);
    struct phrase text = phrase_of("%s%s%s", instruction->mnemonic,
                                   *instruction->operands ? " " : "", instruction->operands);

    if (!variable && !image_function(&code->image, address))
        return text;
    return phrase_of("%s <%s>", text.text, variable ? variable : code_place(code, address).text);
}

void code_print(const struct code *code, const struct instruction *instruction, FILE *out)
{
    char bytes[2 * MAX_INSTRUCTION_BYTES + 1] = "";

    for (size_t i = 0; i < instruction->size; i++)
        text_append(bytes, sizeof(bytes), "%02x", instruction->bytes[i]);
    fprintf(out, "  %6" PRIx64 "  %-*s %s\n", instruction->address, code_is_x86(code) ? 20 : 9,
            bytes, code_describe(code, instruction).text);
}
