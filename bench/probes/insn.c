/* Times the user's own instruction bytes, which the monitor writes into slots in the payload. */
#include "bench/probes/insn.h"

#include <stdlib.h>
#include <string.h>

#include "bench/measure/probes.h"
#include "bench/measure/result.h"
#include "bench/measure/session.h"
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

    TRY(insn_parse(job_text(job, "bytes"), &parsed, error));
    if (job->host->kind.interprets_kernel_mode && !job_in_user_mode(job, ROLE_SENDER) &&
        job_warn(job, "this back end interprets kernel mode, so the bytes may be run without the "
                      "exit that a processor would take") < 0)
        return error_no_memory(error);
    return 0;
}

/* A slot is full of traps. A jump after the bytes passes over the rest, so none of it is timed. */
static int fill_slots(struct session *session, struct error *error)
{
    const struct image *image = &session->vm->image;
    struct insn_bytes parsed;

    TRY(insn_parse(job_text(session->job, "bytes"), &parsed, error));
    for (size_t i = 0; i < image->symbol_count; i++) {
        const Elf64_Sym *symbol = &image->symbols[i];
        unsigned char *slot = memory_at(session->vm, symbol->st_value, symbol->st_size);

        if (strncmp(image->names + symbol->st_name, SLOT_PREFIX, strlen(SLOT_PREFIX)) != 0)
            continue;
        if (!slot || symbol->st_size < parsed.count + ARCH_JUMP_BYTES)
            return error_failed(error, ENOEXEC, "the guest's slot is too small for these bytes");
        memcpy(slot, parsed.bytes, parsed.count);
        arch_write_jump(slot + parsed.count, symbol->st_size - parsed.count);
    }
    return 0;
}

static bool say_whether_exited(const struct job *job, json_t *result)
{
    double to_monitor = job_rate(job, "monitor.pio") + job_rate(job, "monitor.mmio");
    double exits =
        to_monitor >= NEARLY ? fmax(to_monitor, job_rate(job, "exits")) : job_rate(job, "exits");
    const char *exited = to_monitor >= NEARLY ? "monitor"
                         : isnan(exits)       ? "unknown"
                         : exits >= NEARLY    ? "kernel"
                         : exits > 1 - NEARLY ? "sometimes"
                                              : "no";

    return json_put(result, "insn",
                    json_pack("{ss so}", "exited", exited, "exits_per_op", json_figure(exits)));
}

const struct probe insn_probes[] = {
    {"insn", "any instructions, given as bytes", ONE_INSTRUCTION(&bytes), .only_when_named = true,
     .user_roles = SENDERS, .loop_roles = SENDERS, .configure = configure, .prepare = fill_slots,
     .conclude = say_whether_exited,
     .evidence = {{"exits", 0, INFINITY, EXPECTED, "whether the bytes exit is unknown"}}},
    {0},
};
