#include "bench/teach/notes.h"

#include <inttypes.h>
#include <string.h>

#include "bench/teach/code.h"
#include "bench/util/json.h"

#define REGISTERS_PER_LINE 4
#define INSTRUCTIONS_SHOWN 3

static void print_verdict(const json_t *found, FILE *out)
{
    static const char *const verdicts[][2] = {
        {"monitor", "They exit, all the way to the monitor"},
        {"kernel", "They exit, and KVM answers in the kernel"},
        {"sometimes", "They exit only sometimes, or something else does meanwhile"},
        {"no", "They do not exit to this KVM (it cannot count a hypervisor beneath it)"},
    };

    for (size_t i = 0; i < COUNT_OF(verdicts); i++) {
        if (strcmp(json_text_at(found, "exited"), verdicts[i][0]) != 0)
            continue;
        fprintf(out, "%s: %.2f exits per operation.\n", verdicts[i][1],
                figure_at(found, "exits_per_op"));
        return;
    }
    fputs("Whether they exit is unknown: this kernel does not count exits.\n", out);
}

static void print_given(const struct code *code, const json_t *result, const char *name,
                        const char *title, FILE *out)
{
    const char *text = json_text_at(json_object_get(result, "config"), name);
    struct insn_bytes given;
    struct error ignored;

    if (*text == '@' || insn_parse(text, &given, &ignored) < 0 || !given.count)
        return;
    fputs(title, out);
    for (size_t at = 0; code->decoder && at < given.count;) {
        struct instruction next =
            decoder_read(code->decoder, given.bytes + at, given.count - at, at);

        code_print(code, &next, out);
        at += next.size;
    }
}

void print_insn_note(const json_t *result, FILE *out)
{
    const json_t *found = json_object_get(result, "insn");
    struct error error;
    struct code code;

    if (!text_is(result, "probe", "insn"))
        return;

    int status = code_open(&code, image_native(), &error);

    print_given(&code, result, "setup", "\nIts setup, which is not timed:\n", out);
    print_given(&code, result, "bytes", "\nThe bytes of insn:\n", out);
    if (status < 0)
        fprintf(out, "  (%s)\n", error.message);
    code_close(&code);
    if (found)
        print_verdict(found, out);
    if (found && *json_text_at(json_object_get(result, "config"), "setup"))
        fputs("That count includes any exits of the setup; the time does not.\n", out);
}

void describe_excess(const struct insn_bytes *given, struct error *error)
{
    struct instruction next = {0};
    struct error ignored;
    struct code code;

    if (code_open(&code, image_native(), &ignored) < 0)
        return;
    for (size_t at = 0; at <= INSN_MAX_BYTES; at += next.size)
        next = decoder_read(code.decoder, given->bytes + at, given->count - at, at);
    text_append(error->message, sizeof(error->message),
                ". The first instruction that does not fit is at 0x%" PRIx64 ": %s%s%s",
                next.address, next.mnemonic, *next.operands ? " " : "", next.operands);
    code_close(&code);
}

/* The user's code is listed from address zero, wherever its slot lies. */
static void print_offset(const struct code *code, uint64_t pc, FILE *out)
{
    static const char *const slots[][2] = {{INSN_SLOT_PREFIX, "bytes"},
                                           {INSN_SETUP_PREFIX, "setup"}};

    for (size_t i = 0; i < code->image.symbol_count; i++) {
        const Elf64_Sym *symbol = &code->image.symbols[i];

        for (size_t kind = 0; kind < COUNT_OF(slots); kind++) {
            if (pc - symbol->st_value < symbol->st_size &&
                strncmp(code_name(code, symbol), slots[kind][0], strlen(slots[kind][0])) == 0)
                fprintf(out, "  at 0x%" PRIx64 " of your %s:\n", pc - symbol->st_value,
                        slots[kind][1]);
        }
    }
}

static void print_code(const struct code *code, const struct guest_fault *fault, FILE *out)
{
    uint64_t pc = fault->registers.pc;
    const char *function = code_function(code, pc);
    struct instruction before = code_before(code, pc);

    print_offset(code, pc, out);
    /* The image does not hold what the monitor wrote into that payload. */
    if (before.size && *function && strcmp(function, "payload_insn") != 0) {
        fputs("  ", out);
        code_print(code, &before, out);
    }
    for (size_t at = 0, shown = 0; at < fault->code_bytes && shown < INSTRUCTIONS_SHOWN; shown++) {
        struct instruction next =
            decoder_read(code->decoder, fault->code + at, fault->code_bytes - at, pc + at);

        if (at && instruction_is(&next, "(unknown)"))
            break;
        fputs(at ? "  " : "=>", out);
        code_print(code, &next, out);
        at += next.size;
    }
    if (code_is_x86(code) && fault->stored_to_nothing)
        fputs("    (the saved PC is past the store)\n", out);
}

void print_failure(const char *probe, const char *reason, const struct guest_fault *fault,
                   FILE *out)
{
    const struct registers *registers = &fault->registers;
    struct error ignored;
    struct code code;

    if (!registers->count || code_open(&code, image_native(), &ignored) < 0) {
        fprintf(out, "exitlab: %s failed: %s\n", probe, reason);
        return;
    }
    fprintf(out, "exitlab: %s failed: %.*s\n", probe, (int)(strlen(reason) - fault->dump_length),
            reason);
    print_code(&code, fault, out);
    for (size_t i = 0; i < registers->count; i++)
        fprintf(out, "  %6s %16" PRIx64 "%s", registers->list[i].name, registers->list[i].value,
                (i + 1) % REGISTERS_PER_LINE && i + 1 < registers->count ? "" : "\n");
    code_close(&code);
}
