#include "bench/teach/regions.h"

#include <stdlib.h>
#include <string.h>

#define ARM64_REGISTERS 32

/* What is known of each byte of the code. */
enum flag {
    SEARCHED = 1,  /* a function starts here, and has been searched for regions */
    IN_REGION = 2, /* an instruction of the region being listed starts here */
    CALLED = 4,    /* a function starts here that some region calls */
};

struct walk {
    const struct code *code;
    unsigned char *flags;
    bool closed; /* the region has met a second timestamp */
    /* If it has none, its start: it is then cut at its first call, or where it loops back. */
    uint64_t open_from;
};

static unsigned char *flags_at(const struct walk *walk, uint64_t address)
{
    return &walk->flags[address - walk->code->base];
}

/* arm64 builds an address in two steps: ADRP for the page, then ADD. `pages` is by register. */
static uint64_t address_taken(const struct instruction *instruction, uint64_t *pages)
{
    uint64_t number = instruction_number(instruction);
    const char *source = strstr(instruction->operands, ", x");

    if (instruction_is(instruction, "adrp")) {
        pages[strtoul(instruction->operands + 1, NULL, 10) % ARM64_REGISTERS] = number;
        return 0;
    }
    if (instruction_is(instruction, "add") && source)
        return number + pages[strtoul(source + strlen(", x"), NULL, 10) % ARM64_REGISTERS];
    return number;
}

static void search(struct walk *walk, uint64_t start, struct regions *regions)
{
    const struct code *code = walk->code;
    const Elf64_Sym *function = image_function(&code->image, start);
    uint64_t pages[ARM64_REGISTERS] = {0};

    if (!function || function->st_value != start || *flags_at(walk, start) & SEARCHED)
        return;
    *flags_at(walk, start) |= SEARCHED;
    for (uint64_t at = start, end = code_function_end(code, function); at < end;) {
        struct instruction instruction = code_at(code, at);

        if (code_mark(code, MARK_BEGIN, at) && regions->count < MAX_REGIONS)
            regions->begins[regions->count++] = at;
        search(walk, address_taken(&instruction, pages), regions);
        at += instruction.size;
    }
}

static bool fails(const struct code *code, uint64_t function)
{
    return function == image_symbol(&code->image, "", "assertion_failed", "");
}

/* Flags all that can run from `at` on, within the function, before the next timestamp. */
static void follow(struct walk *walk, const Elf64_Sym *function, uint64_t at)
{
    const struct code *code = walk->code;
    uint64_t end = code_function_end(code, function);

    while (at >= max_u64(function->st_value, walk->open_from) && at < end &&
           !(*flags_at(walk, at) & IN_REGION)) {
        struct instruction instruction = code_at(code, at);
        uint64_t target = instruction_number(&instruction);

        if (code_mark(code, MARK_END, at)) {
            walk->closed = true;
            return;
        }
        *flags_at(walk, at) |= IN_REGION;
        if (instruction_is(&instruction, BRANCHES))
            follow(walk, function, target);
        if (instruction_is(&instruction, JUMPS "|" DEAD_ENDS))
            return;
        if (instruction_is(&instruction, CALLS) && (walk->open_from || fails(code, target)))
            return;
        at += instruction.size;
    }
}

/* Flags the region from `begin`, in place of the last. True if it has a second timestamp. */
static bool flag_region(struct walk *walk, uint64_t begin, bool open)
{
    for (size_t i = 0; i < walk->code->size; i++)
        walk->flags[i] &= (unsigned char)~IN_REGION;
    walk->closed = false;
    walk->open_from = open ? begin : 0;
    follow(walk, image_function(&walk->code->image, begin), begin);
    return walk->closed;
}

struct regions regions_find(const struct code *code, uint64_t payload)
{
    unsigned char flags[code->size];
    struct walk walk = {code, memset(flags, 0, sizeof(flags))};
    struct regions regions = {0};

    search(&walk, payload, &regions);
    for (size_t i = 0; i < regions.count; i++)
        regions.ends_in_handler[i] = !flag_region(&walk, regions.begins[i], false);
    return regions;
}

/* The conditions of the VARIANT() marks that lead to a region with no timed region between. */
static struct phrase conditions_of(struct walk *walk, uint64_t begin)
{
    const struct code *code = walk->code;
    struct phrase all = {""};

    for (size_t i = 0; i < code->image.symbol_count; i++) {
        const Elf64_Sym *mark = &code->image.symbols[i];
        const char *name = code_name(code, mark);

        if (strncmp(name, MARK_VARIANT, strlen(MARK_VARIANT)) != 0)
            continue;
        flag_region(walk, mark->st_value, false);
        if (*flags_at(walk, code_before(code, begin).address) & IN_REGION)
            all = phrase_of("%s%s%s", all.text, *all.text ? " and" : "", strchr(name, ' '));
    }
    return *all.text ? all : phrase_of(" by default");
}

/* Prints the region from `begin`, in the order of memory but starting there. */
static void print_code(struct walk *walk, uint64_t begin, bool open, FILE *out)
{
    const struct code *code = walk->code;
    uint64_t expected = begin, traps = 0;

    flag_region(walk, begin, open);

    for (uint64_t i = 0; i < code->size; i++) {
        uint64_t at = code->base + (begin - code->base + i) % code->size;

        if (!(*flags_at(walk, at) & IN_REGION))
            continue;

        struct instruction instruction = code_at(code, at);
        uint64_t target = instruction_number(&instruction);
        if (at != expected)
            fputs("     ...\n", out);
        traps = instruction_is(&instruction, "int3|brk") ? traps + 1 : 0;
        if (traps <= 1)
            code_print(code, &instruction, out);
        else if (traps == 2)
            fputs("     ...\n", out); /* the rest of an empty slot */
        if (instruction_is(&instruction, CALLS) && image_function(&code->image, target) &&
            !fails(code, target))
            *flags_at(walk, target) |= CALLED;
        expected = at + instruction.size;
        if (code_mark(code, MARK_END, instruction_is(&instruction, JUMPS) ? target : expected))
            fputs("          -- second timestamp --\n", out);
    }
}

static void print_region(struct walk *walk, uint64_t begin, bool open, FILE *out)
{
    fputs("          -- first timestamp --\n", out);
    if (code_mark(walk->code, MARK_END, begin))
        fputs("          -- second timestamp --\n", out);
    print_code(walk, begin, open, out);
    if (open)
        fputs("          -- the second timestamp is in the interrupt's handler --\n", out);
}

static void print_function(struct walk *walk, uint64_t start, const char *why, FILE *out)
{
    fprintf(out, "\n%s, %s:\n", code_function(walk->code, start), why);
    print_code(walk, start, false, out);
}

void regions_print(const struct code *code, const struct regions *regions, FILE *out)
{
    unsigned char flags[code->size];
    struct walk walk = {code, memset(flags, 0, sizeof(flags))};
    bool ends_in_handler = false;

    for (size_t i = 0; i < regions->count; i++) {
        uint64_t begin = regions->begins[i];

        fprintf(out, "\nregion %zu of %zu, at %s, runs%s:\n", i + 1, regions->count,
                code_place(code, begin).text, conditions_of(&walk, begin).text);
        print_region(&walk, begin, regions->ends_in_handler[i], out);
        ends_in_handler |= regions->ends_in_handler[i];
    }
    for (size_t i = 0; i < code->size; i++)
        if (flags[i] & CALLED)
            print_function(&walk, code->base + i, "called above", out);
    if (ends_in_handler)
        print_function(&walk, image_symbol(&code->image, "", INTERRUPT_HANDLER, ""),
                       "which the trap code calls", out);
}
