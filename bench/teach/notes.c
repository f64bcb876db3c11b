#include "bench/teach/notes.h"

#include <inttypes.h>
#include <string.h>

#include "bench/probes/insn.h"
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

void print_insn_note(const json_t *result, FILE *out)
{
    const json_t *found = json_object_get(result, "insn");
    struct insn_bytes given;
    struct error error;
    struct code code;

    if (strcmp(json_text_at(result, "probe"), "insn") != 0 ||
        insn_parse(json_text_at(json_object_get(result, "config"), "bytes"), &given, &error) < 0)
        return;
    fputs("\nThe bytes of insn:\n", out);
    if (code_open(&code, image_native(), &error) < 0)
        fprintf(out, "  (%s)\n", error.message);
    for (size_t at = 0; code.decoder && at < given.count;) {
        struct instruction next =
            decoder_read(code.decoder, given.bytes + at, given.count - at, at);

        code_print(&code, &next, out);
        at += next.size;
    }
    code_close(&code);
    if (found)
        print_verdict(found, out);
}

static void print_code(const struct code *code, const struct guest_fault *fault, FILE *out)
{
    uint64_t pc = fault->registers.pc;
    const char *function = code_function(code, pc);
    struct instruction before = code_before(code, pc);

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
