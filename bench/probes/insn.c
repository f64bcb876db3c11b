/* Times the user's own instruction bytes, which the monitor writes into slots in the payload. */
#include "bench/probes/insn.h"

#include <stdlib.h>
#include <string.h>

#include "bench/probes/rows.h"
#include "host/encoding.h"
#include "vmm/memory.h"

#define SLOT_PREFIX "insn_slot."
#define HEX_DIGITS "0123456789abcdefABCDEF"

static const struct parameter bytes = {
    "bytes", "the instructions, in hexadecimal and in the order of memory", PARAMETER_TEXT,
    ARCH_NOP_TEXT};

int insn_parse(const char *text, struct insn_bytes *parsed, struct error *error)
{
    parsed->count = 0;
    for (const char *next = text; *(next += strspn(next, " ")); next += 2) {
        if (strspn(next, HEX_DIGITS) < 2)
            return error_input(error,
                               "bytes: '%.80s' is not pairs of hexadecimal digits; write them "
                               "without 0x, as in bytes=" ARCH_NOP_TEXT,
                               text);
        if (parsed->count == INSN_MAX_BYTES)
            return error_input(error, "bytes: at most %d fit", INSN_MAX_BYTES);
        parsed->bytes[parsed->count++] =
            (unsigned char)strtoul((const char[]){next[0], next[1], 0}, NULL, 16);
    }
    if (!parsed->count)
        return error_input(error,
                           "bytes: give at least one instruction, as in bytes=" ARCH_NOP_TEXT);
    if (parsed->count % ARCH_INSTRUCTION_UNIT)
        return error_input(error,
                           "bytes: an instruction has %d bytes here, as in bytes=" ARCH_NOP_TEXT,
                           ARCH_INSTRUCTION_UNIT);
    return 0;
}

static int configure(struct job *job, struct error *error)
{
    struct insn_bytes parsed;

    TRY(insn_parse(job_text(job, &bytes), &parsed, error));
    if (job->host->kind.interprets_kernel_mode && !job_in_user_mode(job, ROLE_SENDER))
        add_warning(&job->warnings, "interpreted",
                    "this back end interprets kernel mode, so the bytes may be run without the "
                    "exit that a processor would take");
    return 0;
}

/* A slot is full of traps. A jump after the bytes passes over the rest, so none of it is timed. */
static int fill_slots(struct run *run, struct error *error)
{
    const struct image *image = &run->vm->image;
    struct insn_bytes parsed;

    TRY(insn_parse(job_text(run->job, &bytes), &parsed, error));
    for (size_t i = 0; i < image->symbol_count; i++) {
        const Elf64_Sym *symbol = &image->symbols[i];
        unsigned char *slot = memory_at(run->vm, symbol->st_value, symbol->st_size);

        if (strncmp(image->names + symbol->st_name, SLOT_PREFIX, strlen(SLOT_PREFIX)) != 0)
            continue;
        if (!slot || symbol->st_size < parsed.count + ARCH_JUMP_BYTES)
            return error_failed(error, ENOEXEC, "the guest's slot is too small for these bytes");
        memcpy(slot, parsed.bytes, parsed.count);
        arch_write_jump(slot + parsed.count, symbol->st_size - parsed.count);
    }
    return 0;
}

static double exits_to_monitor(const struct result *result)
{
    return statistics_rate(result->statistics, "monitor.pio") +
           statistics_rate(result->statistics, "monitor.mmio");
}

static double exits_per_op(const struct result *result)
{
    double exits = statistics_rate(result->statistics, "exits");

    return exits_to_monitor(result) >= NEARLY ? fmax(exits_to_monitor(result), exits) : exits;
}

static const char *where_they_exited(const struct result *result)
{
    double exits = exits_per_op(result);

    return exits_to_monitor(result) >= NEARLY ? "monitor"
           : isnan(exits)                     ? "unknown"
           : exits >= NEARLY                  ? "kernel"
           : exits > 1 - NEARLY               ? "sometimes"
                                              : "no";
}

static const struct metric metrics[] = {
    {"exited", .type = METRIC_TEXT, .section = "insn", .derive_text = where_they_exited},
    {"exits_per_op", "count", .section = "insn", .null_if_unknown = true, .derive = exits_per_op},
    {0},
};

const struct probe insn_probes[] = {
    {"insn", "any instructions, given as bytes", .path = PATH_GUEST, ONE_INSTRUCTION(&bytes),
     .only_when_named = true, .user_roles = SENDERS, .user_roles_if_interpreted = SENDERS,
     .reads_caches = true, .configure = configure, .prepare = fill_slots, .metrics = metrics,
     .evidence = CLAIMS({"exits", 0, INFINITY, CLAIM_WARNS, "whether the bytes exit is unknown"})},
    {0},
};
