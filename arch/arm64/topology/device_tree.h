/* A topology as arm64 sees it: MPIDRs and a device tree. Pure, and built on every host. */
#pragma once

#include "guest/abi.h"
#include "vmm/topology.h"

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
    const struct distances *distances; /* with several nodes; NULL leaves them to the kernel */
};

/* Refuses a shape that a device tree cannot describe. */
int arm64_topology_check(const struct topology *topology, struct error *error);

/*
 * The affinity fields of a vCPU's MPIDR_EL1: its index, 16 to each value of Aff1.
 *
 * This is the value that KVM derives from a vCPU id, so create vCPU i with id i and write nothing.
 * Giving each level a field of its own would not last: KVM derives the register again whenever
 * PSCI starts the vCPU. The levels are in the device tree's cpu-map, which is where Linux looks.
 */
uint64_t arm64_mpidr(uint32_t vcpu);

/* Aff0, Aff1 or Aff2 of an MPIDR. */
uint32_t mpidr_affinity(uint64_t mpidr, uint32_t level);

/* A VM's own machine. Its memory is the image and the vCPUs' areas, without tables or arena. */
struct arm64_machine arm64_machine_for(const struct topology *topology, enum gic_version gic);

/* A capacity that is enough for this topology's tree. */
size_t device_tree_capacity(const struct topology *topology);

/*
 * Writes the flattened tree to `tree`, which must be 8-byte aligned, and returns its size. The cpu
 * nodes are in vCPU order. Each core has an L2 cache, and each socket an L3 unless that is hidden.
 */
int device_tree_build(const struct topology *topology, const struct arm64_machine *machine,
                      void *tree, size_t capacity, struct error *error);
