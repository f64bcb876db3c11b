/* `exitlab topo --pin`: the host CPU of each vCPU. */
#include <stdlib.h>

#include "bench/cli/topo/topo.h"
#include "bench/host/placement.h"
#include "bench/measure/configure.h"
#include "bench/measure/nodes.h"
#include "bench/measure/pinning.h"
#include "bench/report/table.h"

int preview_place(struct preview *preview, const struct topology *topology, const char *policy,
                  const char *sysroot, struct error *error)
{
    static const struct probe no_probe;
    static const struct guest_kind no_guest;
    struct job *job = &preview->job;

    *preview = (struct preview){.job = {&preview->host, &no_probe, .guest = &no_guest,
                                        .settings = settings_default(), .vm.topology = *topology,
                                        .busy = topology_vcpus(topology)}};
    TRY(settings_set(&job->settings, "pin", policy, error));
    TRY(host_topology_open(sysroot, &preview->host.topology, error));
    preview->host.allowed = preview->host.topology->allowed;
    if (sysroot && host_group(preview->host.topology, preview->host.allowed.cpus[0], HOST_CORE) ==
                       HOST_UNKNOWN)
        return error_input(
            error,
            "--sysroot: %s has no topology files; copy sys/devices/system/cpu/cpu*/topology "
            "and cache, and sys/devices/system/node, into it",
            sysroot);
    if (!(job->roles = calloc(job->busy, sizeof(*job->roles))))
        return error_no_memory(error);
    for (uint32_t vcpu = 0; vcpu < job->busy; vcpu++)
        job->roles[vcpu].vcpu = vcpu;
    TRY(pinning_choose(job, error));
    TRY(nodes_configure(job, error));
    return job->warnings.out_of_memory ? error_no_memory(error) : 0;
}

void preview_free(struct preview *preview)
{
    job_free(&preview->job);
    host_topology_close(preview->host.topology);
}

static void add_number(struct table *table, int number)
{
    table_cell(table, number < 0 ? "-" : phrase_of("%d", number).text);
}

void preview_print(FILE *stream, const struct job *job)
{
    struct printer *out = &(struct printer){stream};
    struct column columns[] = {{"vCPU", COLUMN_NUMBER}, {"host CPU", COLUMN_NUMBER},
                               {"core", COLUMN_NUMBER}, {"LLC", COLUMN_NUMBER},
                               {"node", COLUMN_NUMBER}, {"socket", COLUMN_NUMBER},
                               {"kind", COLUMN_NUMBER}, {"LLC KiB", COLUMN_NUMBER}};
    struct table table = {out, columns, COUNT_OF(columns), .gap = "  "};
    struct host_topology *host = job->host->topology;

    emit(out, "\n");
    while (table_pass(&table)) {
        for (uint32_t vcpu = 0; vcpu < job->busy; vcpu++) {
            int cpu = job->host_cpus[vcpu];

            add_number(&table, (int)vcpu);
            add_number(&table, cpu);
            for (enum host_level level = 0; level < HOST_LEVELS; level++)
                add_number(&table, cpu == NOT_PINNED ? cpu : host_group(host, cpu, level));
            add_number(&table, cpu == NOT_PINNED ? cpu : (int)host_core_kind(host, cpu));
            add_number(&table, cpu == NOT_PINNED ? cpu : (int)host_llc_kib(host, cpu) ?: -1);
            table_end_row(&table);
        }
    }
    emit(out, "A core, LLC or socket goes by its lowest CPU. Kind 0 is the fastest.\n");
    for (size_t i = 0; i < job->warnings.count; i++)
        emit(out, "warning: %s\n", job->warnings.list[i].text);
}
