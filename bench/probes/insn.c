/* Times the user's own instruction bytes, which the monitor writes into slots in the payload. */
#include "bench/probes/insn.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench/probes/rows.h"
#include "host/encoding.h"
#include "vmm/memory.h"

#define HEX_DIGITS "0123456789abcdefABCDEF"

static const struct parameter bytes = {
    "bytes", "the machine code to time: hexadecimal in the order of memory, or @FILE",
    PARAMETER_TEXT, ARCH_NOP_TEXT};
static const struct parameter setup = {
    "setup", "untimed code before each sample, given in the same way; it hands on its registers",
    PARAMETER_TEXT, ""};

static int read_hex(const char *text, struct insn_bytes *parsed, struct error *error)
{
    for (const char *next = text;
         *(next += strspn(next, " ")) && parsed->count < sizeof(parsed->bytes); next += 2) {
        if (strspn(next, HEX_DIGITS) < 2)
            return error_input(error,
                               "'%.80s' is not pairs of hexadecimal digits; write them without 0x, "
                               "as in " ARCH_NOP_TEXT ", or name a file as @FILE",
                               text);
        parsed->bytes[parsed->count++] =
            (unsigned char)strtoul((const char[]){next[0], next[1], 0}, NULL, 16);
    }
    return 0;
}

static bool is_text(const struct insn_bytes *code)
{
    for (size_t i = 0; i < code->count; i++) {
        if (!isprint(code->bytes[i]) && !isspace(code->bytes[i]))
            return false;
    }
    return memchr(code->bytes, '\n', code->count);
}

/* An object file or its source would run as nonsense, so each is refused with its next step. */
static int read_file(const char *path, struct insn_bytes *parsed, struct error *error)
{
    FILE *file = fopen(path, "re");

    if (file)
        parsed->count = fread(parsed->bytes, 1, sizeof(parsed->bytes), file);

    int status =
        file && !ferror(file) ? 0 : error_input(error, "cannot read %s: %s", path, strerror(errno));

    if (file)
        fclose(file);
    if (status == 0 && parsed->count >= SELFMAG && memcmp(parsed->bytes, ELFMAG, SELFMAG) == 0)
        return error_input(error,
                           "%s is an ELF file; take its code out with 'objcopy -O binary -j .text "
                           "FILE code.bin', and give @code.bin",
                           path);
    if (status == 0 && is_text(parsed))
        return error_input(error,
                           "%s is text, not machine code; assemble it with 'as FILE -o code.o' and "
                           "'objcopy -O binary -j .text code.o code.bin', and give @code.bin",
                           path);
    return status;
}

int insn_parse(const char *text, struct insn_bytes *parsed, struct error *error)
{
    parsed->count = 0;
    return *text == '@' ? read_file(text + 1, parsed, error) : read_hex(text, parsed, error);
}

static int check_length(const struct job *job, const struct insn_bytes *code, struct error *error)
{
    if (!code->count)
        return error_input(error, "give at least one instruction, as in " ARCH_NOP_TEXT);
    if (code->count > INSN_MAX_BYTES) {
        int status = error_input(
            error, "at most %d bytes fit; shorten the code, or make a loop of it", INSN_MAX_BYTES);

        if (job->settings.describe_excess)
            job->settings.describe_excess(code, error);
        return status;
    }
    if (code->count % ARCH_INSTRUCTION_UNIT)
        return error_input(error, "an instruction has %d bytes here, as in " ARCH_NOP_TEXT,
                           ARCH_INSTRUCTION_UNIT);
    return 0;
}

/* A file is read once. Its code takes its place in the settings, so the result says what ran. */
static int take_code(struct job *job, const struct parameter *parameter, struct error *error)
{
    const char *text = job_text(job, parameter);
    char assignment[sizeof("setup=") + 2 * (size_t)INSN_MAX_BYTES] = "";
    struct insn_bytes parsed;

    if (insn_parse(text, &parsed, error) < 0 || check_length(job, &parsed, error) < 0)
        return error_negative(error_prefix(error, "%s", parameter->name));
    if (*text != '@')
        return 0;
    text_append(assignment, sizeof(assignment), "%s=", parameter->name);
    for (size_t i = 0; i < parsed.count; i++)
        text_append(assignment, sizeof(assignment), "%02x", parsed.bytes[i]);
    return settings_assign(&job->settings, assignment, error);
}

static int configure(struct job *job, struct error *error)
{
    TRY(take_code(job, &bytes, error));
    if (*job_text(job, &setup)) {
        TRY(take_code(job, &setup, error));
        job_settle(job, &setup, true);
        job->repeat = 1; /* a repetition would not start from what the setup left */
    }
    if (job->host->kind.interprets_kernel_mode && !job_in_user_mode(job, ROLE_SENDER))
        add_warning(&job->warnings, "interpreted",
                    "this back end interprets kernel mode, so the bytes may be run without the "
                    "exit that a processor would take");
    return 0;
}

/* A slot is full of traps. A jump after the code passes over the rest, so none of it is timed. */
static int fill(struct run *run, const struct parameter *parameter, const char *prefix,
                struct error *error)
{
    const struct image *image = &run->vm->image;
    struct insn_bytes parsed;

    TRY(insn_parse(job_text(run->job, parameter), &parsed, error));
    for (size_t i = 0; i < image->symbol_count; i++) {
        const Elf64_Sym *symbol = &image->symbols[i];
        unsigned char *slot = memory_at(run->vm, symbol->st_value, symbol->st_size);

        if (strncmp(image->names + symbol->st_name, prefix, strlen(prefix)) != 0)
            continue;
        if (!slot || symbol->st_size < parsed.count + ARCH_JUMP_BYTES)
            return error_failed(error, ENOEXEC, "the guest's slot is too small for these bytes");
        memcpy(slot, parsed.bytes, parsed.count);
        arch_write_jump(slot + parsed.count, symbol->st_size - parsed.count);
    }
    return 0;
}

static int fill_slots(struct run *run, struct error *error)
{
    TRY(fill(run, &bytes, INSN_SLOT_PREFIX, error));
    return *job_text(run->job, &setup) ? fill(run, &setup, INSN_SETUP_PREFIX, error) : 0;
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
    {"insn", "any instructions, given as bytes", .path = PATH_GUEST,
     ONE_INSTRUCTION(&bytes, &setup), .only_when_named = true, .user_roles = SENDERS,
     .user_roles_if_interpreted = SENDERS, .reads_caches = true, .configure = configure,
     .prepare = fill_slots, .metrics = metrics,
     .evidence = CLAIMS({"exits", 0, INFINITY, CLAIM_WARNS, "whether the bytes exit is unknown"})},
    {0},
};
