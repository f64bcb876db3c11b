#include "bench/studies/common/pause_exits.h"

#include <fnmatch.h>
#include <string.h>

#include "bench/studies/common/tables.h"

#define MAX_DEFAULT_VCPUS 8
#define NO_ROWS (~0U)

/* Pause exits count as seen if turning them off removes half the exits, and this far past noise. */
#define DEVIATIONS 4

bool counts_wfe(const struct study_row *row)
{
    return !isnan(row_figure(row, "counters/wfe_exit_stat"));
}

double pause_exits(const struct study_row *row)
{
    static const char *const known[] = {"io_exits",   "irq_exits", "halt_exits",
                                        "hypercalls", "pf_taken",  "mmio_exits"};
    double exits = row_figure(row, "counters/exits");

    if (counts_wfe(row))
        return row_figure(row, "counters/wfe_exit_stat");
    for (size_t i = 0; i < COUNT_OF(known); i++)
        exits -= json_number_at(json_at(row->result, "counters"), known[i]);
    return exits < 0 ? 0 : exits;
}

bool took_pause_exits(const struct study_row *on, const struct study_row *off, bool possible)
{
    double with = pause_exits(on), without = pause_exits(off);

    if (counts_wfe(on))
        return with > 0;
    return possible && with - without > fmax(without, DEVIATIONS * sqrt(with + without));
}

bool add_pause_parameters(struct study *study)
{
    json_t *table = NULL;
    bool enabled = false;

    each_member(json_at(study->host, "module_parameters"), module, parameters) {
        each_member(parameters, name, value) {
            if (fnmatch("ple_*", name, 0) && fnmatch("pause_filter_*", name, 0))
                continue;
            if (!table)
                table = add_table(study, NO_ROWS,
                                  "KVM's pause-loop parameters; the window starts there and adapts",
                                  COLUMNS({"module"}, {"parameter"}, {"value"}));
            study->complete &=
                json_push(json_at(table, "rows"), json_pack("[ssO]", module, name, value));
            if (!strcmp(name, "ple_gap") || !strcmp(name, "pause_filter_count"))
                enabled = strcmp(json_text_at(parameters, name), "0") != 0;
        }
    }
    return enabled;
}

int choose_contenders(struct study *study, struct error *error)
{
    struct settings *settings = &study->settings;
    uint64_t cpus = study->plan->host->allowed.count;

    if (!settings->topology.sockets)
        settings->topology = topology_flat((uint32_t)max_u64(min_u64(cpus, MAX_DEFAULT_VCPUS), 2));
    if (topology_vcpus(&settings->topology) < 2)
        return error_input(error, "--smp: contention needs at least 2 vCPUs");
    return 0;
}

void add_ple_differences(struct study *study)
{
    add_difference(study, "The original ran dbench on tmpfs in Linux guests, 8 times 120 s after "
                          "30 s of warm-up. Here each VM does nothing but take one lock, so "
                          "effects are far larger than in a real workload.");
    add_difference(study, "It reloaded the module to change ple_window. This study changes "
                          "nothing: it turns the exits off for single VMs. Save a result file "
                          "under each ple_window, and join them with 'exitlab compare'.");
    add_difference(study, "Published, for another machine (Raghavendra K T, linux-kernel, 15 "
                          "October 2012), with a ple_window of 4k, of 16k and with none: 5461, "
                          "5455 and 5418 at 1x; 3133, 3088 and 3097 at 2x; standard deviations "
                          "from 33 to 93.");
}
