/* exitlab matrix: a probe for every pair of sender and target. */
#include "bench/cli/experiment.h"
#include "bench/host/cpus.h"
#include "bench/report/heat_map.h"
#include "bench/result/fields.h"
#include "vmm/text.h"

#define DEFAULT_VCPUS 8 /* or as many as there are host CPUs */

static const struct option_spec matrix_options[] = {
    {"seed", "N", "of the order of the runs (default 0)"},
    {0},
};

static int apply_pair(const void *context, size_t index, struct settings *settings, json_t *tags,
                      struct error *error)
{
    int others = (int)topology_vcpus(&settings->topology) - 1;
    int sender = (int)index / others, target = (int)index % others;

    (void)context;
    target += target >= sender;
    TRY(settings_set(settings, "sender", phrase_of("%d", sender).text, error));
    TRY(settings_set(settings, "target", phrase_of("%d", target).text, error));
    if (!json_put(tags, "label", json_sprintf("%d->%d", sender, target)) ||
        !json_put(tags, "pair", json_pack("{si si}", "sender", sender, "target", target)))
        return error_no_memory(error);
    return 0;
}

static bool has_one_target(const struct probe *probe)
{
    const struct parameter *parameter;

    for (size_t i = 0; (parameter = probe_parameter(probe, i)); i++)
        if (parameter == &parameter_target)
            return true;
    return false;
}

/* A family or glob may name other probes too; those are left out. */
static int select_probes(const struct arguments *arguments, struct selection *selection,
                         struct error *error)
{
    size_t kept = 0;

    if (!arguments->word_count) {
        TRY(catalogue_select(selection, "ipi.running", error));
        return catalogue_select(selection, "hlt.wake", error);
    }
    TRY(read_selection(arguments, selection, error));
    for (size_t i = 0; i < selection->count; i++) {
        const struct choice choice = selection->choices[i];

        if (has_one_target(choice.probe))
            selection->choices[kept++] = choice;
        else
            fprintf(stderr, "exitlab: %s is left out: it is not between a pair of vCPUs\n",
                    choice.probe->name);
    }
    selection->count = kept;
    return kept ? 0 : error_input(error, "name a probe that has a target, such as ipi.halted");
}

/*
 * "spread" would give every pair the same two host CPUs, and the host would drop out of the
 * picture. So each vCPU keeps a host CPU of its own, if there are enough.
 */
static int choose_defaults(const struct arguments *arguments, struct settings *settings,
                           struct error *error)
{
    char list[sizeof(settings->pin)] = "";
    struct cpu_list allowed;

    TRY(cpu_list_allowed(&allowed, error));
    if (!settings->topology.sockets)
        settings->topology =
            topology_flat((uint32_t)max_u64(2, min_u64(allowed.count, DEFAULT_VCPUS)));

    uint32_t vcpus = topology_vcpus(&settings->topology);
    bool one_each = !option_given(arguments, "pin") && vcpus <= allowed.count;
    for (uint32_t i = 0; one_each && i < min_u64(vcpus, MATRIX_MAX_VCPUS); i++)
        text_append(list, sizeof(list), "%s%u", i ? "," : "", allowed.cpus[i]);
    cpu_list_free(&allowed);
    return one_each ? settings_set(settings, "pin", list, error) : 0;
}

static int matrix(const struct arguments *arguments, struct error *error)
{
    struct experiment experiment = {.base = settings_default(), .point = apply_pair};

    TRY(read_settings(arguments, &experiment.base, error));
    if (settings_parameter(&experiment.base, "sender") ||
        settings_parameter(&experiment.base, "target"))
        return error_input(error,
                           "a matrix takes every sender and target; for one pair, use 'run'");
    TRY(select_probes(arguments, &experiment.selection, error));
    TRY(choose_defaults(arguments, &experiment.base, error));

    size_t vcpus = topology_vcpus(&experiment.base.topology);
    if (vcpus < 2 || vcpus > MATRIX_MAX_VCPUS)
        return error_input(error, "a matrix takes from 2 vCPUs to the limit of %d; change --smp",
                           MATRIX_MAX_VCPUS);
    experiment.points = vcpus * (vcpus - 1);
    return run_experiment(arguments, &experiment, error);
}

const struct command matrix_command = {
    .name = "matrix",
    .operands = "[PROBE]...",
    .summary = "IPI and wake-up latency for every pair of vCPUs, as a heat map",
    .details =
        "With no name: ipi.running and hlt.wake. Without --pin, vCPU i runs on the i-th host\n"
        "CPU if there are enough. Examples:\n"
        "  exitlab matrix\n"
        "  exitlab matrix ipi.halted --smp 2x2x2 --pin mirror -o pairs.json\n",
    .options = {matrix_options, setting_options, output_options, device_options},
    .run = matrix,
};
