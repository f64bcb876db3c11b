/* exitlab study: repeat an experiment from the linux-kernel list, and say what it shows here. */
#include <string.h>

#include "bench/cli/measuring.h"

/* bench/studies/NAME.c defines `const struct study_spec NAME_study`. */
#define ENTRY(name) extern const struct study_spec name##_study;
#include "studies.def"
#undef ENTRY

#define ENTRY(name) &name##_study,
static const struct study_spec *const studies[] = {
#include "studies.def"
};

static const struct option_spec study_options[] = {
    {"quick", NULL, "fewer and shorter runs: at most 20 s on real KVM, without --kernel"},
    {0},
};

static bool listed_before(const struct study_spec *study, size_t index)
{
    for (size_t i = 0; i < index; i++)
        if (!strcmp(study_parameter(study, i)->name, study_parameter(study, index)->name))
            return true;
    return false;
}

static int list_settings(const struct study_spec *study, const char *heading, struct error *error)
{
    const struct parameter *parameter;
    struct settings settings;

    TRY(study_defaults(study, false, &settings, error));
    printf("    %s: %s; with --quick: %s\n", heading, study->defaults, study->quick);
    for (size_t i = 0; (parameter = study_parameter(study, i)); i++) {
        if (listed_before(study, i))
            continue;

        const char *own = settings_parameter(&settings, parameter->name);
        const char *usual = own ? own : parameter->fallback;

        printf("    --set %s=%s", parameter->name, usual);
        for (const char *const *choice = parameter->choices; choice && *choice; choice++)
            if (strcmp(*choice, usual) != 0)
                printf("|%s", *choice);
        printf(": %s\n", parameter->meaning);
    }
    return 0;
}

static int list_studies(bool with_settings, struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(studies); i++) {
        printf("%-9s %s\n", studies[i]->name, studies[i]->title);
        if (!with_settings)
            continue;
        TRY(list_settings(studies[i], "defaults", error));
        if (studies[i]->on_linux)
            TRY(list_settings(studies[i]->on_linux, "with --kernel", error));
    }
    puts(with_settings
             ? "\nThe first value is the default, unless the study varies or scales it by itself."
             : "\n'exitlab study -v' adds the settings of each.");
    return STATUS_DONE;
}

static int run(struct invocation *call, struct error *error)
{
    const char *names[COUNT_OF(studies) + 1] = {0};

    if (!call->word_count && call->option_count == option_given(call, "verbose"))
        return list_studies(option_given(call, "verbose"), error);
    if (call->word_count != 1)
        return error_input(error, "name one study; 'exitlab study' lists them");
    for (size_t i = 0; i < COUNT_OF(studies); i++)
        names[i] = studies[i]->name;

    int index = parse_choice("study", call->words[0], names, error);
    TRY(index);

    const struct study_spec *spec = studies[index];
    bool on_linux = spec->on_linux && option_given(call, "kernel");
    return run_study(call, on_linux ? spec->on_linux : spec, NULL, error);
}

const struct command study_command = {
    .name = "study",
    .operands = "[NAME]",
    .purpose = FOR_MEASURING,
    .summary = "answer one question with an experiment; with no name, list them",
    .details = "'exitlab study -v' shows each study's defaults and parameters.\n"
               "With --kernel it runs on that Linux, in place of a model.\n"
               "\n"
               "Examples:\n"
               "  exitlab study halt-poll --set idle=20us-500us\n"
               "  exitlab study topology --quick\n"
               "  exitlab study topology --time 10 --set work=2us -o topology.json\n",
    .options = {study_options, setting_options, output_options, device_options},
    .defaults = {{"runs", "the study's own"}, {"time", "the study's own"}},
    .everyday = "quick smp set format output",
    .no_use_for = "put env score cost",
    .run = run,
};
