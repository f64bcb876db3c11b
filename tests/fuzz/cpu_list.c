#include "bench/host/cpus.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = as_text(data, size);
    uint16_t cpus[HOST_MAX_CPUS];
    struct cpu_list list = {0, cpus};
    struct error error;

    if (cpu_list_parse("--pin", text, &list, &error) == 0) {
        must(list.count > 0);
        for (uint32_t i = 0; i < list.count; i++)
            must(list.cpus[i] < HOST_MAX_CPUS);
    } else {
        must(error.kind == ERROR_INPUT && *error.message);
    }
    free(text);
    return 0;
}
