#include "bench/util/smp.h"

#include "tests/fuzz/fuzz.h"
#include "vmm/topology.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = as_text(data, size);
    struct topology shape;
    struct error error;

    if (topology_parse(text, &shape, &error) == 0) {
        double product =
            (double)shape.sockets * shape.dies * shape.clusters * shape.cores * shape.threads;

        must(product >= 1 && product <= TOPOLOGY_MAX_VCPUS);
        must(topology_position(&shape, topology_vcpus(&shape) - 1).socket == shape.sockets - 1);
    } else {
        must(error.kind == ERROR_INPUT && *error.message);
    }
    free(text);
    return 0;
}
