/* `exitlab topo --pin`: where a run would put the vCPUs, if all of them were busy. */
#pragma once

#include "bench/measure/job.h"
#include "bench/report/printer.h"

/* A job that is only placed. job.host_cpus and job.warnings hold the outcome. */
struct preview {
    struct host host;
    struct job job;
};

/* `sysroot` is as for host_topology_open(). Call preview_free() whatever the outcome. */
int preview_place(struct preview *preview, const struct topology *topology, const char *policy,
                  const char *sysroot, struct error *error);
void preview_free(struct preview *preview);

void preview_print(struct printer *out, const struct preview *preview);
