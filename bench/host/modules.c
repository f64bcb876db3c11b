#include "bench/host/modules.h"

#include <stdlib.h>

#include "vmm/text.h"

uint64_t module_parameter(const char *module, const char *name)
{
    char text[32];

    if (!module ||
        !text_read_file(text, sizeof(text), "/sys/module/%s/parameters/%s", module, name))
        return 0;
    return *text == 'Y' ? 1 : strtoull(text, NULL, 10);
}
