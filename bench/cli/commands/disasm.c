/* exitlab disasm: the guest's code between a probe's two timestamps. */
#include <fnmatch.h>
#include <string.h>

#include "bench/cli/command.h"
#include "bench/probes/catalogue.h"
#include "bench/teach/guests.h"
#include "bench/teach/regions.h"
#include "vmm/text.h"

#define PAYLOAD_PREFIX "payload_"
#define NAME_BYTES 64

static int print_probe(const struct code *code, const char *name, struct error *error)
{
    uint64_t payload = image_symbol(&code->image, PAYLOAD_PREFIX, name, "");
    struct regions regions;

    if (!payload)
        return error_input(error, "%s has no code on this architecture; choose another with --arch",
                           name);
    TRY(regions_find(code, payload, &regions, error));
    printf("%s on %s\n", name, code_is_x86(code) ? "x86_64" : "arm64");
    if (!regions.count)
        puts("Its payload has no marked region: it takes its timestamps with counter_read().");
    if (regions.count > 1)
        puts(
            "Settings and the host decide which regions run. Of a pair that differ by a loop, the\n"
            "one with the loop is for a counter that is too coarse for one operation.");
    TRY(regions_print(code, &regions, stdout, error));
    putchar('\n');
    return 0;
}

static int print_own(const struct code *code, const char *pattern, struct error *error)
{
    struct selection selection = {0};

    TRY(catalogue_select(&selection, pattern, error));
    for (size_t i = 0; i < selection.count; i++)
        TRY(print_probe(code, selection.choices[i].probe->name, error));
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

static int disasm(const struct arguments *arguments, struct error *error)
{
    struct image image;
    struct code code;

    if (!arguments->word_count)
        return error_input(error, "name a probe, such as exit.mmio; 'exitlab list' shows them");
    TRY(guest_for_arch(option_value(arguments, "arch", NULL), &image, error));
    TRY(code_open(&code, image, error));

    bool own = image.file == image_native().file;
    int status = 0;
    for (size_t i = 0; status == 0 && i < arguments->word_count; i++)
        status = (own ? print_own : print_foreign)(&code, arguments->words[i], error);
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
    .summary = "show the guest's code between a probe's two timestamps; needs no /dev/kvm",
    .details = "Examples:\n"
               "  exitlab disasm exit.hypercall\n"
               "  exitlab disasm tlb.page --arch arm64\n",
    .options = {options},
    .run = disasm,
};
