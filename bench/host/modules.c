#include "bench/host/modules.h"

#include <stdlib.h>

#include "vmm/text.h"

uint64_t module_parameter_in(const char *sysroot, const char *module, const char *name,
                             uint64_t absent)
{
    char text[32];

    if (!module || !text_read_file(text, sizeof(text), "%s/sys/module/%s/parameters/%s", sysroot,
                                   module, name))
        return absent;
    return *text == 'Y' ? 1 : strtoull(text, NULL, 10);
}

uint64_t module_parameter(const char *module, const char *name)
{
    return module_parameter_in("", module, name, 0);
}
