#include <stdlib.h>
#include <string.h>

#include "bench/trace/format.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *format = strndup((const char *)data, size);
    struct field field;
    char name[16];
    uint64_t id;

    format_id(format, &id);
    if (format_field(format, "exit_reason", &field))
        field_read(field, data, size);
    for (unsigned table = 0; table < 3; table++)
        if (format_symbol(format, table, size % 16, name, sizeof(name)))
            must(strnlen(name, sizeof(name)) < sizeof(name));
    free(format);
    return 0;
}
