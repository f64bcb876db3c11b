/* What `exitlab topo` needs of an architecture. Every host can show both. */
#pragma once

#include <stdio.h>

#include "arch/x86/topology/cpuid.h"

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
