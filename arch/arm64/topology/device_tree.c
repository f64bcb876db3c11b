#include "arch/arm64/topology/device_tree.h"

#include <inttypes.h>
#include <libfdt.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>

#define SGI_TARGET_LIST_SIZE 16 /* ICC_SGI1R_EL1 has one bit for each of Aff0 0-15 */
#define MPIDR_AFFINITY_BITS 8
#define FIXED_BYTES (4 * KIB) /* half of it for a command line */
#define BYTES_PER_VCPU 512    /* at worst it has a socket, a cluster and two caches to itself */
#define KASLR_SEED 0x657869746c616221ULL

/* The cells of an interrupt, as in the arm,gic and arm,gic-v3 bindings. */
#define GIC_INTERRUPT_CELLS 3
#define GIC_PPI 1
#define GIC_LEVEL_HIGH 4
#define GICV2_CPU_MASK_SHIFT 8

enum timer_ppi {
    PPI_HYPERVISOR_TIMER = 10,
    PPI_VIRTUAL_TIMER = 11,
    PPI_SECURE_TIMER = 13,
    PPI_PHYSICAL_TIMER = 14,
};

/* A node's phandle is one of these plus its number. */
enum phandle {
    PHANDLE_GIC = 1,
    PHANDLE_CPU = 0x10000,
    PHANDLE_L2 = 0x20000,
    PHANDLE_L3 = 0x30000,
};

/* Keeps libfdt's first error and then writes no more, so that the code can read like the tree. */
struct writer {
    void *tree;
    int status;
};

_Static_assert(TOPOLOGY_MAX_VCPUS <= SGI_TARGET_LIST_SIZE << MPIDR_AFFINITY_BITS,
               "every vCPU must fit in Aff1 and Aff0");

int arm64_topology_check(const struct topology *topology, struct error *error)
{
    if (topology->dies > 1)
        return error_input(error, "--smp: arm64 has no dies; use clusters or sockets");
    return 0;
}

uint64_t arm64_mpidr(uint32_t vcpu)
{
    return (vcpu / SGI_TARGET_LIST_SIZE) << MPIDR_AFFINITY_BITS | vcpu % SGI_TARGET_LIST_SIZE;
}

uint32_t mpidr_affinity(uint64_t mpidr, uint32_t level)
{
    return (uint8_t)(mpidr >> (level * MPIDR_AFFINITY_BITS));
}

__attribute__((format(printf, 2, 3))) static void begin(struct writer *out, const char *format, ...)
{
    char name[64];
    va_list values;

    va_start(values, format);
    vsnprintf(name, sizeof(name), format, values);
    va_end(values);
    if (out->status == 0)
        out->status = fdt_begin_node(out->tree, name);
}

static void end(struct writer *out)
{
    if (out->status == 0)
        out->status = fdt_end_node(out->tree);
}

static void put(struct writer *out, const char *name, const void *value, size_t size)
{
    if (out->status == 0)
        out->status = fdt_property(out->tree, name, value, (int)size);
}

static void put_flag(struct writer *out, const char *name)
{
    put(out, name, "", 0);
}

static void put_string(struct writer *out, const char *name, const char *value)
{
    put(out, name, value, strlen(value) + 1);
}

static void put_cell(struct writer *out, const char *name, uint32_t value)
{
    fdt32_t cell = cpu_to_fdt32(value);

    put(out, name, &cell, sizeof(cell));
}

static void write_map_core(struct writer *out, uint32_t threads, uint32_t first_vcpu)
{
    if (threads == 1) {
        put_cell(out, "cpu", PHANDLE_CPU + first_vcpu);
        return;
    }
    for (uint32_t thread = 0; thread < threads; thread++) {
        begin(out, "thread%u", thread);
        put_cell(out, "cpu", PHANDLE_CPU + first_vcpu + thread);
        end(out);
    }
}

/* The binding wants a cluster between socket and core, even if there is only one. */
static void write_cpu_map(struct writer *out, const struct topology *topology)
{
    uint32_t vcpu = 0;

    begin(out, "cpu-map");
    for (uint32_t socket = 0; socket < topology->sockets; socket++) {
        begin(out, "socket%u", socket);
        for (uint32_t cluster = 0; cluster < topology->clusters; cluster++) {
            begin(out, "cluster%u", cluster);
            for (uint32_t core = 0; core < topology->cores; core++, vcpu += topology->threads) {
                begin(out, "core%u", core);
                write_map_core(out, topology->threads, vcpu);
                end(out);
            }
            end(out);
        }
        end(out);
    }
    end(out);
}

/* Sizes are left out: they are the host's, and the guest can read them from CCSIDR_EL1. */
static void write_cache(struct writer *out, uint32_t level, uint32_t number, uint32_t phandle,
                        uint32_t next_phandle)
{
    begin(out, "l%u-cache%u", level, number);
    put_string(out, "compatible", "cache");
    put_cell(out, "cache-level", level);
    put_flag(out, "cache-unified");
    if (next_phandle)
        put_cell(out, "next-level-cache", next_phandle);
    put_cell(out, "phandle", phandle);
    end(out);
}

static void write_cpus(struct writer *out, const struct topology *topology)
{
    uint32_t cores_per_socket = topology_cores_per_socket(topology);

    begin(out, "cpus");
    put_cell(out, "#address-cells", 1); /* enough while Aff3 is 0 */
    put_cell(out, "#size-cells", 0);
    for (uint32_t vcpu = 0; vcpu < topology_vcpus(topology); vcpu++) {
        begin(out, "cpu@%" PRIx64, arm64_mpidr(vcpu));
        put_string(out, "device_type", "cpu");
        put_string(out, "compatible", "arm,armv8");
        put_cell(out, "reg", (uint32_t)arm64_mpidr(vcpu));
        put_string(out, "enable-method", "psci");
        put_cell(out, "next-level-cache", PHANDLE_L2 + vcpu / topology->threads);
        if (topology_nodes(topology) > 1)
            put_cell(out, "numa-node-id", topology_node(topology, vcpu));
        put_cell(out, "phandle", PHANDLE_CPU + vcpu);
        end(out);
    }
    for (uint32_t core = 0; core < topology->sockets * cores_per_socket; core++)
        write_cache(out, 2, core, PHANDLE_L2 + core,
                    topology->hides_l3 ? 0 : PHANDLE_L3 + core / cores_per_socket);
    for (uint32_t socket = 0; socket < topology->sockets && !topology->hides_l3; socket++)
        write_cache(out, 3, socket, PHANDLE_L3 + socket, 0);
    write_cpu_map(out, topology);
    end(out);
}

static void write_memory(struct writer *out, const struct topology *topology,
                         const struct arm64_machine *machine)
{
    for (uint32_t node = 0; node < topology_nodes(topology); node++) {
        uint64_t start = topology_node_start(topology, node, machine->memory_size);
        uint64_t end_offset = topology_node_start(topology, node + 1, machine->memory_size);
        const fdt64_t reg[] = {cpu_to_fdt64(machine->memory_base + start),
                               cpu_to_fdt64(end_offset - start)};

        begin(out, "memory@%" PRIx64, machine->memory_base + start);
        put_string(out, "device_type", "memory");
        put(out, "reg", reg, sizeof(reg));
        if (topology_nodes(topology) > 1)
            put_cell(out, "numa-node-id", node);
        end(out);
    }
}

static void write_distances(struct writer *out, uint32_t nodes, const struct distances *distances)
{
    fdt32_t(*matrix)[3] = NULL;

    begin(out, "distance-map");
    put_string(out, "compatible", "numa-distance-map-v1");
    if (out->status == 0)
        out->status = fdt_property_placeholder(
            out->tree, "distance-matrix", (int)(sizeof(*matrix) * nodes * nodes), (void **)&matrix);
    for (uint32_t i = 0; out->status == 0 && i < nodes * nodes; i++) {
        matrix[i][0] = cpu_to_fdt32(i / nodes);
        matrix[i][1] = cpu_to_fdt32(i % nodes);
        matrix[i][2] = cpu_to_fdt32(distances->between[i / nodes][i % nodes]);
    }
    end(out);
}

/*
 * Firmware gives Linux a seed for KASLR, which on many cores also turns on KPTI, and so changes the
 * cost of a system call. Ours is fixed, so that every run has the same layout.
 */
static void write_chosen(struct writer *out, const struct arm64_machine *machine)
{
    const fdt64_t start = cpu_to_fdt64(machine->initrd);
    const fdt64_t stop = cpu_to_fdt64(machine->initrd + machine->initrd_size);
    const fdt64_t seed = cpu_to_fdt64(KASLR_SEED);

    begin(out, "chosen");
    put_string(out, "bootargs", machine->command_line);
    put(out, "linux,initrd-start", &start, sizeof(start));
    put(out, "linux,initrd-end", &stop, sizeof(stop));
    put(out, "kaslr-seed", &seed, sizeof(seed));
    end(out);
}

static void write_psci(struct writer *out)
{
    begin(out, "psci");
    put_string(out, "compatible", "arm,psci-0.2");
    put_string(out, "method", "hvc");
    end(out);
}

static void write_gic(struct writer *out, const struct arm64_machine *machine, uint32_t vcpus)
{
    bool v3 = machine->gic == GIC_V3;
    const fdt64_t reg[] = {
        cpu_to_fdt64(machine->gic_distributor),
        cpu_to_fdt64(GIC_DISTRIBUTOR_SIZE),
        cpu_to_fdt64(machine->gic_cpus),
        cpu_to_fdt64(v3 ? vcpus * GICV3_REDISTRIBUTOR_SIZE : GICV2_CPU_INTERFACE_SIZE),
    };

    begin(out, "interrupt-controller@%" PRIx64, machine->gic_distributor);
    put_string(out, "compatible", v3 ? "arm,gic-v3" : "arm,cortex-a15-gic");
    put_flag(out, "interrupt-controller");
    put_cell(out, "#interrupt-cells", GIC_INTERRUPT_CELLS);
    put_cell(out, "#address-cells", 0);
    put(out, "reg", reg, sizeof(reg));
    put_cell(out, "phandle", PHANDLE_GIC);
    end(out);
}

static void write_timer(struct writer *out, const struct arm64_machine *machine, uint32_t vcpus)
{
    static const enum timer_ppi ppis[] = {PPI_SECURE_TIMER, PPI_PHYSICAL_TIMER, PPI_VIRTUAL_TIMER,
                                          PPI_HYPERVISOR_TIMER};
    uint32_t cpu_mask = machine->gic == GIC_V2 ? (1U << vcpus) - 1 : 0;
    fdt32_t interrupts[COUNT_OF(ppis)][GIC_INTERRUPT_CELLS];

    for (size_t i = 0; i < COUNT_OF(ppis); i++) {
        interrupts[i][0] = cpu_to_fdt32(GIC_PPI);
        interrupts[i][1] = cpu_to_fdt32(ppis[i]);
        interrupts[i][2] = cpu_to_fdt32(cpu_mask << GICV2_CPU_MASK_SHIFT | GIC_LEVEL_HIGH);
    }
    begin(out, "timer");
    put_string(out, "compatible", "arm,armv8-timer");
    put(out, "interrupts", interrupts, sizeof(interrupts));
    put_flag(out, "always-on");
    end(out);
}

struct arm64_machine arm64_machine_for(const struct topology *topology, enum gic_version gic)
{
    uint64_t end = ABI_CPUS_BASE + topology_vcpus(topology) * ABI_CPU_BYTES;

    return (struct arm64_machine){
        ABI_CODE_BASE,
        max_u64(end - ABI_CODE_BASE, topology->numa ? 2 * MIB * topology_nodes(topology) : 0), gic,
        GIC_DISTRIBUTOR_BASE, GIC_CPUS_BASE};
}

size_t device_tree_capacity(const struct topology *topology)
{
    size_t nodes = topology_nodes(topology);

    return FIXED_BYTES + (topology_vcpus(topology) + nodes) * BYTES_PER_VCPU +
           nodes * nodes * 3 * sizeof(fdt32_t);
}

int device_tree_build(const struct topology *topology, const struct arm64_machine *machine,
                      void *tree, size_t capacity, struct error *error)
{
    uint32_t vcpus = topology_vcpus(topology);

    TRY(arm64_topology_check(topology, error));
    if (machine->gic == GIC_V2 && vcpus > GICV2_MAX_VCPUS)
        return error_unsupported(error, "%u vCPUs are over a GICv2's limit of %d; use fewer", vcpus,
                                 GICV2_MAX_VCPUS);

    struct writer out = {tree, fdt_create(tree, (int)min_u64(capacity, INT_MAX))};
    if (out.status == 0)
        out.status = fdt_finish_reservemap(tree);
    begin(&out, "%s", "");
    put_string(&out, "compatible", "linux,dummy-virt");
    put_string(&out, "model", "exitlab");
    put_cell(&out, "#address-cells", 2);
    put_cell(&out, "#size-cells", 2);
    put_cell(&out, "interrupt-parent", PHANDLE_GIC);
    write_memory(&out, topology, machine);
    if (topology_nodes(topology) > 1 && machine->distances)
        write_distances(&out, topology_nodes(topology), machine->distances);
    if (machine->command_line)
        write_chosen(&out, machine);
    write_psci(&out);
    write_gic(&out, machine, vcpus);
    write_timer(&out, machine, vcpus);
    write_cpus(&out, topology);
    end(&out);
    if (out.status == 0)
        out.status = fdt_finish(tree);
    if (out.status < 0)
        return error_failed(error, ENOSPC, "cannot build the device tree in %zu bytes: %s",
                            capacity, fdt_strerror(out.status));
    return (int)fdt_totalsize(tree);
}
