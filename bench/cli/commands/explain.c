/* exitlab explain: a probe's path, its proof and its settings, all read from its row. */
#include <fnmatch.h>

#include "bench/cli/settings.h"
#include "bench/teach/paths.h"
#include "bench/util/text.h"
#include "vmm/text.h"

#define TERM_WIDTH 28

static void print_item(const char *term, const char *text)
{
    char first[128], rest[TERM_WIDTH + sizeof("   ")];

    snprintf(first, sizeof(first), "  %-*s ", TERM_WIDTH, term);
    snprintf(rest, sizeof(rest), "  %-*s ", TERM_WIDTH, "");
    text_wrap(stdout, SYNTAX_TEXT, first, rest, text);
}

static const char *counted_by(const char *source)
{
    if (!fnmatch("@(monitor.|guest.host_)*", source, FNM_EXTMATCH))
        return "the monitor";
    return fnmatch("guest.*", source, 0) ? "KVM" : "the guest";
}

static void print_claim(const struct evidence *claim)
{
    bool once = claim->min > 0 && claim->min <= 1.0 / MAX_SAMPLES;
    char text[512] = "";

    if (claim->when)
        text_append(text, sizeof(text), "with %s, ", claim->when);
    text_append(text, sizeof(text), "%s counts ", counted_by(claim->source));
    if (claim->min == claim->max)
        text_append(text, sizeof(text), "exactly %g", claim->min);
    else if (!isinf(claim->max))
        text_append(text, sizeof(text), "%g to %g", claim->min, claim->max);
    else if (!once)
        text_append(text, sizeof(text), "at least %g", claim->min);
    text_append(text, sizeof(text), "%s%s. Otherwise the result %s: %s",
                once ? "at least one in all" : " per operation",
                claim->per_target ? " and target" : "",
                claim->strength == CLAIM_FAILS ? "fails" : "warns", claim->otherwise);
    print_item(claim->source, text);
}

static void print_parameter(const struct parameter *parameter)
{
    char term[64] = "", text[512] = "";

    text_append(term, sizeof(term), "--set %s=%s", parameter->name, parameter->fallback);
    text_append(text, sizeof(text), "%s", parameter->meaning);
    for (size_t i = 0; parameter->choices && parameter->choices[i]; i++)
        text_append(text, sizeof(text), "%s%s%s", i ? ", " : " (", parameter->choices[i],
                    parameter->choices[i + 1] ? "" : ")");
    print_item(term, text);
}

static void print_settings(const struct probe *probe)
{
    static const struct {
        unsigned path;
        const char *option, *effect;
    } options[] = {
        {PATH_HALT | PATH_MAY_HALT, "--halt-poll NS",
         "0 makes every halt sleep; more trades host CPU for latency"},
        {PATH_HALT | PATH_MAY_HALT, "--disable-exits hlt",
         "the processor halts inside the guest, with no exit"},
        {PATH_SHARED_MEMORY, "--disable-exits pause", "spinning never exits"},
        {PATH_IPI | PATH_SHARED_MEMORY, "--smp, --pin",
         "how many vCPUs there are, and how far apart their host CPUs lie"},
    };
    struct image image = image_native();
    const struct parameter *parameter;

    for (size_t i = 0; (parameter = probe_parameter(probe, i)); i++)
        if (!parameter->fixed && !parameter->of_a_study)
            print_parameter(parameter);
    for (size_t i = 0; i < COUNT_OF(options); i++)
        if (probe->path & options[i].path)
            print_item(options[i].option, options[i].effect);
    if (probe->user_roles)
        print_item("--mode kernel|user", "the guest's privilege");
    if (image_symbol(&image, "payload_", probe->name, "_bare"))
        print_item("--clock monitor", "time from one return of KVM_RUN to the next");
}

static void explain_probe(const struct choice *choice)
{
    const struct probe *probe = choice->probe;

    printf("%s: %s\n", probe->name, probe->meaning);
    if (choice->alias)
        printf("%s is this probe%s%s\n", choice->alias->name,
               choice->alias->presets ? " with " : "",
               choice->alias->presets ? choice->alias->presets : "");
    for (size_t i = 0; i < MAX_NEEDS && probe->needs[i]; i++)
        printf("It needs %s.\n", probe->needs[i]->what);
    if (!probe->evidence)
        return;
    paths_print(probe, stdout);
    puts("\nWhat proves it");
    for (size_t i = 0; probe->evidence[i].source; i++)
        print_claim(&probe->evidence[i]);
    puts("\nWhat changes it (parameters are shown with their defaults)");
    print_settings(probe);
    printf("\nNames in brackets are functions of Linux. See the code with 'exitlab disasm %s',\n"
           "and a real run with 'exitlab trace %s'.\n",
           probe->name, probe->name);
}

static int explain(struct invocation *call, struct error *error)
{
    struct selection selection;

    if (!call->word_count)
        return error_input(error, "name a probe, such as ipi.halted; 'exitlab list' shows them");
    TRY(read_probes_or_exits(call, &selection, error));
    for (size_t i = 0; i < selection.count; i++) {
        if (i)
            putchar('\n');
        explain_probe(&selection.choices[i]);
    }
    return STATUS_DONE;
}

const struct command explain_command = {
    .name = "explain",
    .operands = "PROBE|FAMILY|GLOB|EXIT...",
    .purpose = FOR_LEARNING,
    .summary = "draw a probe's path, with what proves it and what changes it; needs no /dev/kvm",
    .details = "Examples:\n"
               "  exitlab explain ipi.halted\n"
               "  exitlab explain EPT_MISCONFIG\n",
    .run = explain,
};
