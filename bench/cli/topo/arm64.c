/* `exitlab topo` for arm64: MPIDRs and the device tree. */
#include <inttypes.h>
#include <stdlib.h>

#include "arch/arm64/topology/device_tree.h"
#include "bench/cli/topo/topo.h"
#include "bench/report/output.h"

static uint64_t hw_id(const struct topology *topology, uint32_t vcpu)
{
    (void)topology;
    return arm64_mpidr(vcpu);
}

static int check(const struct topo_view *view, struct error *error)
{
    return arm64_topology_check(&view->topology, error);
}

static int explain(FILE *out, const struct topo_view *view, uint32_t vcpu, struct error *error)
{
    const struct topology *topology = &view->topology;
    struct position at = topology_position(topology, vcpu);
    uint64_t mpidr = arm64_mpidr(vcpu);
    uint32_t aff0 = mpidr_affinity(mpidr, 0), aff1 = mpidr_affinity(mpidr, 1);

    (void)error;
    fprintf(out,
            "\nvCPU %u has MPIDR 0x%" PRIx64 ". An SGI's target list reaches only Aff0 0-15, so\n"
            "vCPUs are numbered in groups of 16, as KVM numbers them:\n\n",
            vcpu, mpidr);
    fprintf(out, "  Aff1  bits 15:8  %u / 16 = %u\n", vcpu, aff1);
    fprintf(out, "  Aff0  bits 7:0   %u %% 16 = %u\n\n", vcpu, aff0);
    fprintf(out, "To interrupt it, write ICC_SGI1R_EL1 with Aff1 = %u and target list 0x%04x.\n\n",
            aff1, 1U << aff0);
    fputs("An MPIDR only names a CPU. The device tree says where it sits:\n\n", out);
    fprintf(out, "  node    /cpus/cpu@%" PRIx64 ", with reg = <0x%" PRIx64 ">\n", mpidr, mpidr);
    fprintf(out, "  place   /cpus/cpu-map/socket%u/cluster%u/core%u", at.socket, at.cluster,
            at.core);
    if (topology->threads > 1)
        fprintf(out, "/thread%u", at.thread);
    fprintf(out, "\n  caches  next-level-cache leads to /cpus/l2-cache%u",
            vcpu / topology->threads);
    fprintf(out, topology->hides_l3 ? "\n" : ", then /cpus/l3-cache%u\n", at.socket);
    return 0;
}

static int write_file(const char *path, const void *bytes, size_t size, struct error *error)
{
    struct output output;

    TRY(output_check(path, error));
    TRY(output_open(&output, path, error));
    fwrite(bytes, 1, size, output.stream);
    return output_close(&output, 0, error);
}

static int dump(const char *path, const struct topo_view *view, struct error *error)
{
    struct arm64_machine machine = arm64_machine_for(&view->topology, GIC_V3);
    size_t capacity = device_tree_capacity(&view->topology);
    void *tree = calloc(1, capacity);

    if (!tree)
        return error_no_memory(error);
    int size = device_tree_build(&view->topology, &machine, tree, capacity, error);
    int status = size < 0 ? size : write_file(path, tree, (size_t)size, error);
    free(tree);
    return status;
}

const struct topo_arch topo_arm64 = {"arm64", "MPIDRs", true, hw_id, check, explain, dump};
