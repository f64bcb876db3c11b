#include "bench/teach/regions.h"

#include <stdlib.h>
#include <string.h>

#include "vmm/text.h"

#define ARM64_REGISTERS 32

/* What is known of each byte of the code. */
enum flag {
    SEARCHED = 1,  /* a function starts here, and has been searched for regions */
    IN_REGION = 2, /* an instruction of the region being listed starts here */
    CALLED = 4,    /* a function starts here that some region calls */
};

struct survey {
    const struct code *code;
    unsigned char *flags;
    bool closed; /* the region has met a second timestamp */
    /* If it has none, its start: it is then cut at its first call, or where it loops back. */
    uint64_t open_from;
};

static unsigned char *flags_at(const struct survey *survey, uint64_t address)
{
    return &survey->flags[address - survey->code->base];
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

static void search(struct survey *survey, uint64_t start, struct regions *regions)
{
    const struct code *code = survey->code;
    const Elf64_Sym *function = code_function(code, start);
    uint64_t pages[ARM64_REGISTERS] = {0};

    if (!function || function->st_value != start || *flags_at(survey, start) & SEARCHED)
        return;
    *flags_at(survey, start) |= SEARCHED;
    for (uint64_t at = start, end = code_function_end(code, function); at < end;) {
        struct instruction instruction = code_at(code, at);

        if (code_is_marked(code, MARK_BEGIN, at) && regions->count < MAX_REGIONS)
            regions->begins[regions->count++] = at;
        search(survey, address_taken(&instruction, pages), regions);
        at += instruction.size;
    }
}

/* Flags all that can run from `at` on, within the function, before the next timestamp. */
static void follow(struct survey *survey, const Elf64_Sym *function, uint64_t at)
{
    const struct code *code = survey->code;
    uint64_t end = code_function_end(code, function);

    while (at >= max_u64(function->st_value, survey->open_from) && at < end &&
           !(*flags_at(survey, at) & IN_REGION)) {
        struct instruction instruction = code_at(code, at);
        uint64_t target = instruction_number(&instruction);

        if (code_is_marked(code, MARK_END, at)) {
            survey->closed = true;
            return;
        }
        *flags_at(survey, at) |= IN_REGION;
        if (instruction_is(&instruction, BRANCHES))
            follow(survey, function, target);
        if (instruction_is(&instruction, JUMPS " " DEAD_ENDS))
            return;
        if (instruction_is(&instruction, CALLS) &&
            (survey->open_from || target == image_symbol(&code->image, "", "assertion_failed", "")))
            return;
        at += instruction.size;
    }
}

static void forget_region(struct survey *survey)
{
    for (size_t i = 0; i < survey->code->size; i++)
        survey->flags[i] &= (unsigned char)~IN_REGION;
    survey->closed = false;
    survey->open_from = 0;
}

int regions_find(const struct code *code, uint64_t payload, struct regions *regions,
                 struct error *error)
{
    struct survey survey = {code, calloc(code->size, 1)};

    if (!survey.flags)
        return error_no_memory(error);
    regions->count = 0;
    search(&survey, payload, regions);
    for (size_t i = 0; i < regions->count; i++) {
        follow(&survey, code_function(code, regions->begins[i]), regions->begins[i]);
        regions->ends_in_handler[i] = !survey.closed;
        forget_region(&survey);
    }
    free(survey.flags);
    return 0;
}

static void note_call(struct survey *survey, const struct instruction *instruction)
{
    const struct code *code = survey->code;
    uint64_t target = instruction_number(instruction);

    if (instruction_is(instruction, CALLS) && code_function(code, target) &&
        target != image_symbol(&code->image, "", "assertion_failed", ""))
        *flags_at(survey, target) |= CALLED;
}

/* Prints what follow() flagged, in the order of memory but starting from `begin`. */
static void print_flagged(struct survey *survey, uint64_t begin, FILE *out)
{
    const struct code *code = survey->code;
    uint64_t expected = begin;

    for (uint64_t i = 0; i < code->size; i++) {
        uint64_t at = code->base + (begin - code->base + i) % code->size;

        if (!(*flags_at(survey, at) & IN_REGION))
            continue;

        struct instruction instruction = code_at(code, at);
        if (at != expected)
            fputs("     ...\n", out);
        code_print(code, &instruction, out);
        note_call(survey, &instruction);
        expected = at + instruction.size;
        if (code_is_marked(code, MARK_END,
                           instruction_is(&instruction, JUMPS) ? instruction_number(&instruction)
                                                               : expected))
            fputs("          -- second timestamp --\n", out);
    }
    forget_region(survey);
}

static void print_region(struct survey *survey, uint64_t begin, bool open, FILE *out)
{
    const struct code *code = survey->code;

    survey->open_from = open ? begin : 0;
    follow(survey, code_function(code, begin), begin);
    fputs("          -- first timestamp --\n", out);
    if (code_is_marked(code, MARK_END, begin))
        fputs("          -- second timestamp --\n", out);
    print_flagged(survey, begin, out);
    if (open)
        fputs("          -- the second timestamp is in the interrupt's handler --\n", out);
}

static void print_function(struct survey *survey, uint64_t start, const char *why, FILE *out)
{
    const Elf64_Sym *function = code_function(survey->code, start);

    fprintf(out, "\n%s, %s:\n", code_name(survey->code, function), why);
    follow(survey, function, start);
    print_flagged(survey, start, out);
}

int regions_print(const struct code *code, const struct regions *regions, FILE *out,
                  struct error *error)
{
    struct survey survey = {code, calloc(code->size, 1)};
    bool ends_in_handler = false;

    if (!survey.flags)
        return error_no_memory(error);
    for (size_t i = 0; i < regions->count; i++) {
        char place[128] = "";

        image_describe(&code->image, regions->begins[i], place, sizeof(place));
        fprintf(out, "\nregion %zu of %zu, at %s:\n", i + 1, regions->count, place);
        print_region(&survey, regions->begins[i], regions->ends_in_handler[i], out);
        ends_in_handler |= regions->ends_in_handler[i];
    }
    for (size_t i = 0; i < code->size; i++)
        if (survey.flags[i] & CALLED)
            print_function(&survey, code->base + i, "called above", out);
    if (ends_in_handler)
        print_function(&survey, image_symbol(&code->image, "", INTERRUPT_HANDLER, ""),
                       "which the trap code calls", out);
    free(survey.flags);
    return 0;
}
