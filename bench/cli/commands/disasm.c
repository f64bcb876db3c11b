/* exitlab disasm: the guest's code between a probe's two timestamps. */
#include <fnmatch.h>
#include <string.h>

#include "bench/cli/command.h"
#include "bench/probes/catalogue.h"
#include "bench/teach/regions.h"
#include "bench/util/parse.h"
#include "vmm/text.h"

#define PAYLOAD_PREFIX "payload_"
#define NAME_BYTES 64

/* teach.mk names the other architecture's guest if it found a compiler for it. */
#ifdef OTHER_IMAGE
EMBED_FILE(other_image, OTHER_IMAGE);
#else
static const unsigned char *const other_image = NULL;
#endif

static int choose_image(const char *arch, struct image *image, struct error *error)
{
    static const char *const names[] = {"x86_64", "x86", "arm64", "aarch64", NULL};
    static const Elf64_Half machines[] = {EM_X86_64, EM_X86_64, EM_AARCH64, EM_AARCH64};
    const unsigned char *other = other_image;
    int choice = parse_choice("--arch", arch, names, error);

    TRY(choice);
    if (machines[choice] == image->header->e_machine)
        return 0;
    if (!other)
        return error_unsupported(
            error,
            "this exitlab was built without the %s guest; install %s-linux-gnu-gcc, then "
            "make clean and build again",
            names[choice], machines[choice] == EM_X86_64 ? "x86_64" : "aarch64");
    *image = image_from(other);
    return 0;
}

static int print_probe(const struct code *code, const char *name, struct error *error)
{
    uint64_t payload = image_symbol(&code->image, PAYLOAD_PREFIX, name, "");

    if (!payload)
        return error_input(error, "%s has no code on this architecture; choose another with --arch",
                           name);

    struct regions regions = regions_find(code, payload);
    printf("%s on %s\n", name, code_is_x86(code) ? "x86_64" : "arm64");
    if (!regions.count)
        puts("Its payload has no marked region: it takes its timestamps with counter_read().");
    regions_print(code, &regions, stdout);
    putchar('\n');
    return 0;
}

static int print_own(const struct code *code, const char *pattern, struct error *error)
{
    struct selection selection = {0};

    TRY(catalogue_select(&selection, pattern, error));
    for (size_t i = 0; i < selection.count; i++) {
        const struct probe *probe = selection.choices[i].probe;

        if (probe->guest)
            printf("%s is an ordinary program; it has no payload to show\n\n", probe->name);
        else
            TRY(print_probe(code, probe->name, error));
    }
    return 0;
}

/* Reads payload_exit_first_touch as exit.first-touch. False if the symbol is not a probe's. */
static bool probe_name(const char *symbol, char *name)
{
    char separator = '.';

    if (fnmatch(PAYLOAD_PREFIX "*", symbol, 0) || strchr(symbol, '.') ||
        !fnmatch("*_bare", symbol, 0) || !fnmatch(PAYLOAD_PREFIX "misbehave_*", symbol, 0))
        return false;
    snprintf(name, NAME_BYTES, "%s", symbol + strlen(PAYLOAD_PREFIX));
    for (; (name = strchr(name, '_')); separator = '-')
        *name = separator;
    return true;
}

/* The other architecture's rows are not in this build, so its payloads stand for its probes. */
static int print_foreign(const struct code *code, const char *pattern, struct error *error)
{
    char name[NAME_BYTES], family[NAME_BYTES] = "", known[sizeof(error->message)] = "";
    bool found = false;

    text_append(family, sizeof(family), "%s.*", pattern);
    for (size_t i = 0; i < code->image.symbol_count; i++) {
        if (!probe_name(code_name(code, &code->image.symbols[i]), name))
            continue;
        text_append(known, sizeof(known), " %s", name);
        if (fnmatch(pattern, name, FNM_CASEFOLD) && fnmatch(family, name, FNM_CASEFOLD))
            continue;
        TRY(print_probe(code, name, error));
        found = true;
    }
    return found ? 0
                 : error_input(error, "no probe of that architecture matches '%.60s'; it has%s",
                               pattern, known);
}

static int disasm(struct invocation *call, struct error *error)
{
    struct image image = image_native();
    struct code code;

    if (!call->word_count)
        return error_input(error, "name a probe, such as exit.mmio; 'exitlab list' shows them");
    if (option_given(call, "arch"))
        TRY(choose_image(option_value(call, "arch", NULL), &image, error));
    TRY(code_open(&code, image, error));

    bool own = image.file == image_native().file;
    int status = 0;
    for (size_t i = 0; status == 0 && i < call->word_count; i++)
        status = (own ? print_own : print_foreign)(&code, call->words[i], error);
    code_close(&code);
    return status;
}

static const struct option_spec options[] = {
    {"arch", "ARCH", "x86_64 or arm64 (default: this host's)"},
    {0},
};

const struct command disasm_command = {
    .name = "disasm",
    .operands = "PROBE|FAMILY|GLOB...",
    .purpose = FOR_LEARNING,
    .summary = "show the guest's code between a probe's two timestamps; needs no /dev/kvm",
    .details = "Each region says when it runs. An operation is repeated within a sample where the\n"
               "counter is too coarse for one.\n"
               "\n"
               "Examples:\n"
               "  exitlab disasm exit.hypercall\n"
               "  exitlab disasm tlb.page --arch arm64\n",
    .options = {options},
    .run = disasm,
};
