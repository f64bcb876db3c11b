/* exitlab matrix: a probe for every pair of sender and target. */
#include <stdlib.h>

#include "bench/cli/experiment.h"
#include "bench/document/fields.h"
#include "bench/host/placement.h"
#include "bench/report/parts.h"
#include "vmm/text.h"

#define ALL_CPUS_UP_TO 8 /* a larger host has only those measured that show each relation */
#define FEWEST_VCPUS 4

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
static int select_probes(const struct invocation *call, struct selection *selection,
                         struct error *error)
{
    size_t kept = 0;

    if (!call->word_count) {
        TRY(catalogue_select(selection, "ipi.running", error));
        return catalogue_select(selection, "hlt.wake", error);
    }
    TRY(read_selection(call, selection, error));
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
static int choose_cpus(struct host_topology *host, struct settings *settings, struct cpu_list *cpus,
                       struct error *error)
{
    uint32_t asked = topology_vcpus(&settings->topology), allowed = host->allowed.count;
    uint32_t fewest = asked ? asked : allowed <= ALL_CPUS_UP_TO ? allowed : FEWEST_VCPUS;
    char list[sizeof(settings->pin)] = "";

    if (max_u64(asked, 2) > min_u64(allowed, MATRIX_MAX_VCPUS))
        return 0;
    TRY(placement_cover(host, fewest, asked ? asked : MATRIX_MAX_VCPUS, cpus, error));
    for (uint32_t i = 0; i < cpus->count; i++)
        text_append(list, sizeof(list), "%s%u", i ? "," : "", cpus->cpus[i]);
    return settings_set(settings, "pin", list, error);
}

static int choose_defaults(struct invocation *call, struct settings *settings, struct error *error)
{
    struct host_topology *host;
    struct cpu_list cpus = {0, call->memory = calloc(HOST_MAX_CPUS, sizeof(*cpus.cpus))};
    int status = 0;

    if (!cpus.cpus)
        return error_no_memory(error);
    TRY(host_topology_open(NULL, &host, error));
    uint64_t vcpus = min_u64(host->allowed.count, ALL_CPUS_UP_TO);
    if (!option_given(call, "pin")) {
        status = choose_cpus(host, settings, &cpus, error);
        vcpus = cpus.count;
    } else if (placement_policy(settings->pin) == POLICY_LIST) {
        status = cpu_list_parse("--pin", settings->pin, &cpus, error);
        vcpus = min_u64(cpus.count, ALL_CPUS_UP_TO);
    }
    if (!settings->topology.sockets)
        settings->topology = topology_flat((uint32_t)max_u64(vcpus, 2));
    host_topology_close(host);
    return status;
}

static int matrix(struct invocation *call, struct error *error)
{
    struct experiment experiment = {.base = settings_default(), .point = apply_pair};

    TRY(read_settings(call, &experiment.base, error));
    if (settings_parameter(&experiment.base, "sender") ||
        settings_parameter(&experiment.base, "target"))
        return error_input(error,
                           "a matrix takes every sender and target; for one pair, use 'run'");
    TRY(select_probes(call, &experiment.selection, error));
    TRY(choose_defaults(call, &experiment.base, error));

    size_t vcpus = topology_vcpus(&experiment.base.topology);
    if (vcpus < 2 || vcpus > MATRIX_MAX_VCPUS)
        return error_input(error, "a matrix takes from 2 vCPUs to the limit of %d; change --smp",
                           MATRIX_MAX_VCPUS);
    experiment.points = vcpus * (vcpus - 1);
    TRY(plan_experiment(call, &experiment, error));
    TRY(measure_experiment(call, &experiment, error));
    return deliver_results(call, error);
}

const struct command matrix_command = {
    .name = "matrix",
    .operands = "[PROBE]...",
    .purpose = FOR_MEASURING,
    .summary = "IPI and wake-up latency for every pair of vCPUs, as a heat map",
    .details =
        "With no name: ipi.running and hlt.wake. Without --pin, the vCPUs run on host CPUs whose\n"
        "pairs show each way of sharing a core, cache, node or socket. Examples:\n"
        "  exitlab matrix\n"
        "  exitlab matrix ipi.halted --smp 2x2x2 --pin mirror -o pairs.json\n",
    .options = {matrix_options, setting_options, output_options, device_options},
    .everyday = "smp pin format output",
    .no_use_for = "numa kernel append memory put env score cost",
    .run = matrix,
};
