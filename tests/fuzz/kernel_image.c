#include "tests/fuzz/fuzz.h"
#include "vmm/linux/kernel.h"

static bool lies_in(struct span part, struct span file)
{
    size_t offset = (size_t)(part.start - file.start);

    return !part.bytes || (offset <= file.bytes && part.bytes <= file.bytes - offset);
}

/* The loader copies what the parser accepts, and checks nothing again. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct span file = {data, size};
    struct kernel kernel;
    struct error error;

    if (kernel_parse(file, &kernel, &error) < 0) {
        must(error.kind == ERROR_INPUT && *error.message);
        return 0;
    }
    must(lies_in(kernel.packed, file) && lies_in(kernel.payload, file) &&
         lies_in(kernel.setup_header, file));
    must(kernel.packed.bytes || (kernel.segment_count && kernel.end <= KERNEL_MAX_END));
    for (size_t i = 0; i < kernel.segment_count; i++) {
        must(lies_in(kernel.segments[i].contents, file));
        must(kernel.segments[i].address >= KERNEL_TABLE_BYTES);
        must(kernel.segments[i].address + kernel.segments[i].contents.bytes <= kernel.end);
    }
    return 0;
}
