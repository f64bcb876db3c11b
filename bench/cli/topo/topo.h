/* The parts of `exitlab topo`: the two architectures, which every host can show, and --pin. */
#pragma once

#include <stdio.h>

#include "arch/x86/topology/cpuid.h"
#include "bench/measure/job.h"

struct topo_view;

struct topo_arch {
    const char *name;
    const char *id_name; /* what it calls the number that names a CPU */
    bool id_in_hex;
    uint64_t (*hw_id)(const struct topology *topology, uint32_t vcpu);
    int (*check)(const struct topo_view *view, struct error *error);
    /* Shows how one vCPU's identity is put together. */
    int (*explain)(FILE *out, const struct topo_view *view, uint32_t vcpu, struct error *error);
    /* Writes what the guest is given, for other tools to read. */
    int (*dump)(const char *path, const struct topo_view *view, struct error *error);
};

extern const struct topo_arch topo_x86, topo_arm64;

struct topo_view {
    struct topology topology;
    const struct topo_arch *arch;
    enum x86_vendor vendor;
};

/* A job that is only placed: where a run would put the vCPUs, if all of them were busy. */
struct preview {
    struct host host;
    struct job job; /* its host_cpus and warnings hold the outcome */
};

/* `sysroot` is as for host_topology_open(). Call preview_free() whatever the outcome. */
int preview_place(struct preview *preview, const struct topology *topology, const char *policy,
                  const char *sysroot, struct error *error);
void preview_free(struct preview *preview);
void preview_print(FILE *stream, const struct job *job);
