/* exitlab study: repeat an experiment from the linux-kernel list, and say what it shows here. */
#include <string.h>

#include "bench/cli/studying.h"
#include "bench/studies/common/list.h"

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

static int list_study(const struct study_spec *study, struct error *error)
{
    printf("%-9s %s\n", study->name, study->title);
    TRY(list_settings(study, "defaults", error));
    return study->on_linux ? list_settings(study->on_linux, "with --kernel", error) : 0;
}

static int check_no_linux(const struct study *study, struct error *error)
{
    static const char *const options[] = {"kernel", "append", "memory"};

    for (size_t i = 0; i < COUNT_OF(options); i++)
        if (settings_given(&study->settings, options[i]))
            return error_input(error, "--%s is for a Linux guest; %s", options[i],
                               study->spec->on_linux ? "name its kernel with --kernel"
                                                     : "this study has none, so leave it out");
    return 0;
}

static int run(const struct arguments *arguments, struct error *error)
{
    struct study study = {.quick = option_given(arguments, "quick")};

    if (!arguments->word_count && !arguments->option_count) {
        for (size_t i = 0; studies[i]; i++)
            TRY(list_study(studies[i], error));
        puts("\nThe first value is the default, unless the study varies or scales it by itself.");
        return STATUS_DONE;
    }
    if (arguments->word_count != 1)
        return error_input(error, "name one study; 'exitlab study' lists them");
    TRY(study_find(arguments->words[0], &study.spec, error));

    bool on_linux = option_given(arguments, "kernel") && study.spec->on_linux;
    if (on_linux)
        study.spec = study.spec->on_linux;
    TRY(study_defaults(study.spec, study.quick, &study.settings, error));
    TRY(read_settings(arguments, &study.settings, error));
    if (!on_linux)
        TRY(check_no_linux(&study, error));
    TRY(study_check(&study, error));
    return run_study(arguments, &study, error);
}

const struct command study_command = {
    .name = "study",
    .operands = "[NAME]",
    .summary = "answer one question with an experiment; with no name, list them",
    .details =
        "Each study has its own defaults for --runs and --time; 'exitlab study' shows them.\n"
        "With --kernel it runs on that Linux, in place of a model.\n"
        "\n"
        "Examples:\n"
        "  exitlab study halt-poll --set idle=20us-500us\n"
        "  exitlab study topology --quick\n"
        "  exitlab study topology --time 10 --set work=2us -o topology.json\n",
    .options = {study_options, setting_options, output_options, device_options},
    .run = run,
};
