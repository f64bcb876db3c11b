/* The device tree from which an arm64 guest learns its machine. Pure, and built on every host. */
#pragma once

#include "arch/arm64/topology/mpidr.h"
#include "guest/abi.h"

#define GIC_DISTRIBUTOR_SIZE (64 * KIB)
#define GICV3_REDISTRIBUTOR_SIZE (128 * KIB) /* for each vCPU */
#define GICV2_CPU_INTERFACE_SIZE (8 * KIB)
#define GICV2_MAX_VCPUS 8

/* The GIC follows the monitor's devices, aligned to the largest page that a host can have. */
#define GIC_DISTRIBUTOR_BASE (ABI_DEVICE_BASE + 64 * KIB)
#define GIC_CPUS_BASE (GIC_DISTRIBUTOR_BASE + GIC_DISTRIBUTOR_SIZE)
#define GICV3_MAX_VCPUS ((ABI_ARENA_BASE - GIC_CPUS_BASE) / GICV3_REDISTRIBUTOR_SIZE)

enum gic_version {
    GIC_V2 = 2,
    GIC_V3 = 3,
};

/* Where the caller has put things, as guest-physical addresses. */
struct arm64_machine {
    uint64_t memory_base, memory_size;
    enum gic_version gic;
    uint64_t gic_distributor;
    uint64_t gic_cpus;        /* GICv3: the first redistributor. GICv2: the CPU interface. */
    const char *command_line; /* for a kernel; without one the tree has no /chosen */
    uint64_t initrd, initrd_size;
};

/* Where a VM has them. Its memory is the image and the vCPUs' areas, without tables or arena. */
struct arm64_machine arm64_machine_for(const struct topology *topology, enum gic_version gic);

/* A capacity that is enough for this topology's tree. */
size_t device_tree_capacity(const struct topology *topology);

/*
 * Writes the flattened tree to `tree`, which must be 8-byte aligned, and returns its size. The cpu
 * nodes are in vCPU order. Each core has an L2 cache, and each socket an L3.
 */
int device_tree_build(const struct topology *topology, const struct arm64_machine *machine,
                      void *tree, size_t capacity, struct error *error);
