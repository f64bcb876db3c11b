#include "arch/arm64/topology/device_tree.h"

#include <libfdt.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/unit/shapes.h"
#include "vmm/text.h"

static const struct arm64_machine gicv3 = {4 * GIB, 2 * MIB, GIC_V3, 0x8000000, 0x80a0000};
static const struct arm64_machine gicv2 = {4 * GIB, 2 * MIB, GIC_V2, 0x8000000, 0x8010000};

static void *build(const struct topology *topology, const struct arm64_machine *machine)
{
    size_t capacity = device_tree_capacity(topology);
    void *tree = malloc(capacity);
    struct error error;

    require(tree, "out of memory");
    int size = device_tree_build(topology, machine, tree, capacity, &error);
    assert_ok(size);
    assert_int_equal(fdt_check_full(tree, (size_t)size), 0);
    return tree;
}

static uint32_t cell(const void *tree, int node, const char *name, int index)
{
    int size = 0;
    const fdt32_t *cells = fdt_getprop(tree, node, name, &size);

    require(cells && size > index * 4, "no cell %d of %s", index, name);
    return fdt32_ld(&cells[index]);
}

static int follow(const void *tree, int node, const char *name)
{
    return fdt_node_offset_by_phandle(tree, cell(tree, node, name, 0));
}

static int cpu_node(const void *tree, const struct topology *topology, uint32_t vcpu)
{
    struct position at = topology_position(topology, vcpu);
    char path[96];

    snprintf(path, sizeof(path), "/cpus/cpu-map/socket%u/cluster%u/core%u", at.socket, at.cluster,
             at.core);
    if (topology->threads > 1)
        text_append(path, sizeof(path), "/thread%u", at.thread);
    return follow(tree, fdt_path_offset(tree, path), "cpu");
}

static void check_pair(const void *tree, const struct topology *topology, uint32_t a, uint32_t b)
{
    enum relation relation = topology_relation(topology, a, b);
    int node_a = cpu_node(tree, topology, a), node_b = cpu_node(tree, topology, b);

    assert_int_equal(cell(tree, node_a, "reg", 0), arm64_mpidr(a));
    assert_string_equal(fdt_getprop(tree, node_a, "enable-method", NULL), "psci");
    for (uint32_t level = 2; level <= 3; level++) {
        node_a = follow(tree, node_a, "next-level-cache");
        node_b = follow(tree, node_b, "next-level-cache");
        assert_int_equal(cell(tree, node_a, "cache-level", 0), level);
        assert_int_equal(node_a == node_b,
                         relation <= (level == 2 ? RELATION_SMT_SIBLING : RELATION_SAME_SOCKET));
    }
    assert_null(fdt_getprop(tree, node_a, "next-level-cache", NULL));
}

TEST(device_tree_mpidrs_are_distinct_and_within_reach_of_an_sgi)
{
    assert_int_equal(arm64_mpidr(0), 0);
    assert_int_equal(arm64_mpidr(16), 0x100);
    assert_int_equal(arm64_mpidr(TOPOLOGY_MAX_VCPUS - 1), 0xff0f);
    for (uint32_t vcpu = 1; vcpu < TOPOLOGY_MAX_VCPUS; vcpu++) {
        assert_true(arm64_mpidr(vcpu) > arm64_mpidr(vcpu - 1));
        assert_true((arm64_mpidr(vcpu) & 0xff) < 16);
    }
}

TEST(device_tree_of_17_vcpus_names_each_by_its_mpidr)
{
    struct topology topology = topology_flat(17);
    void *tree = build(&topology, &gicv3);

    for (uint32_t vcpu = 0; vcpu < 17; vcpu++)
        check_pair(tree, &topology, vcpu, 0);
    assert_int_equal(cell(tree, fdt_path_offset(tree, "/cpus/cpu@100"), "reg", 0), 0x100);
    free(tree);
}

TEST(device_tree_maps_any_shape_and_its_caches)
{
    uint64_t seed = 5;

    for (int round = 0; round < 40; round++) {
        struct topology topology = round == 0 ? shape("4096x1x1") : random_shape(&seed);

        topology.dies = 1;
        uint32_t vcpus = topology_vcpus(&topology);
        void *tree = build(&topology, &gicv3);
        for (int pair = 0; pair < 3; pair++) {
            uint32_t vcpu = (uint32_t)test_random(&seed, vcpus);

            check_pair(tree, &topology, vcpu, (vcpu + 1) % vcpus);
            check_pair(tree, &topology, vcpu, (uint32_t)test_random(&seed, vcpus));
        }
        free(tree);
    }
}

TEST(device_tree_holds_the_callers_addresses)
{
    struct topology topology = topology_flat(3);

    for (int v3 = 0; v3 <= 1; v3++) {
        void *tree = build(&topology, v3 ? &gicv3 : &gicv2);
        int gic = follow(tree, 0, "interrupt-parent"), timer = fdt_path_offset(tree, "/timer");
        int memory = fdt_path_offset(tree, "/memory");

        assert_int_equal(
            fdt_node_check_compatible(tree, gic, v3 ? "arm,gic-v3" : "arm,cortex-a15-gic"), 0);
        assert_int_equal(cell(tree, gic, "reg", 1), 0x8000000);
        assert_int_equal(cell(tree, gic, "reg", 5), v3 ? 0x80a0000 : 0x8010000);
        assert_int_equal(cell(tree, gic, "reg", 7), v3 ? 3 * 0x20000 : 0x2000);
        assert_int_equal(cell(tree, timer, "interrupts", 7), 11); /* the virtual timer */
        assert_int_equal(cell(tree, timer, "interrupts", 8), v3 ? 0x004 : 0x704);
        assert_int_equal(cell(tree, memory, "reg", 0), 1);
        assert_int_equal(cell(tree, memory, "reg", 3), 2 * MIB);
        free(tree);
    }
}

TEST(device_tree_refuses_dies_a_crowded_gicv2_and_a_small_buffer)
{
    struct topology dies = shape("dies=2"), nine = topology_flat(9);
    uint64_t tree[128];
    struct error error;

    assert_true(device_tree_build(&dies, &gicv3, tree, sizeof(tree), &error) < 0);
    assert_contains(error.message, "no dies");
    assert_true(device_tree_build(&nine, &gicv2, tree, sizeof(tree), &error) < 0);
    assert_contains(error.message, "limit of 8");
    for (size_t capacity = 0; capacity <= sizeof(tree); capacity += 16)
        assert_int_equal(device_tree_build(&nine, &gicv3, tree, capacity, &error), -ENOSPC);
}
