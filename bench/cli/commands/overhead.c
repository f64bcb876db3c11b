/* exitlab overhead: the same workloads on the host and in a Linux guest. */
#include "bench/studies/overhead/overhead.h"

#include <stdlib.h>

#include "bench/cli/studying.h"
#include "bench/measure/workload.h"

/* The user's own program is measured where they gave one, and the built-in workloads otherwise. */
static int select_default(const struct settings *settings, struct selection *selection,
                          struct error *error)
{
    const struct probe *exec = catalogue_find("linux.exec");
    size_t kept = 0;

    selection->count = 0;
    TRY(catalogue_select(selection, "linux", error));
    for (size_t i = 0; i < selection->count; i++)
        if ((selection->choices[i].probe == exec) ==
            settings_given(settings, parameter_program.name))
            selection->choices[kept++] = selection->choices[i];
    selection->count = kept;
    return 0;
}

static int measure(const struct arguments *arguments, struct study *study, struct error *error)
{
    struct selection selection;

    *study = (struct study){&overhead_spec, .context = &selection};
    TRY(study_defaults(study->spec, false, &study->settings, error));
    TRY(read_settings(arguments, &study->settings, error));
    TRY(arguments->word_count ? read_selection(arguments, &selection, error)
                              : select_default(&study->settings, &selection, error));
    TRY(overhead_check(&selection, &study->settings, error));
    return run_study(arguments, study, error);
}

static int overhead(const struct arguments *arguments, struct error *error)
{
    struct study *study = malloc(sizeof(*study));
    int status = study ? measure(arguments, study, error) : error_no_memory(error);

    free(study);
    return status;
}

const struct command overhead_command = {
    .name = "overhead",
    .operands = "[PROBE]...",
    .summary = "what virtualisation adds: the same workloads on the host and in a Linux guest",
    .details =
        "With no name: every built-in linux.* workload, in 7 runs of 100ms a side. Examples:\n"
        "  exitlab overhead\n"
        "  exitlab overhead linux.futex --halt-poll 0 --kernel arch/x86/boot/bzImage\n"
        "  exitlab overhead --set program=./my-static-benchmark -o overhead.json\n",
    .options = {setting_options, output_options, device_options},
    .run = overhead,
};
