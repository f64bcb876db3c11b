#include "bench/teach/decoder.h"

#include <capstone/capstone.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "vmm/text.h"

#define QUOTED(text) #text
#define SONAME(major) "libcapstone.so." QUOTED(major)
#define ARM64_INSTRUCTION_BYTES 4

#if CS_API_MAJOR < 6 && CS_NEXT_VERSION < 6 /* version 6 renames it */
#define CS_ARCH_AARCH64 CS_ARCH_ARM64
#endif

#define FUNCTIONS(X) X(cs_open) X(cs_disasm) X(cs_free) X(cs_close)

struct decoder {
#define MEMBER(name) __typeof__(name) *name;
    FUNCTIONS(MEMBER)
    csh handle;
    size_t unit; /* the size of the shortest instruction */
};

/* Linked in the usual way, capstone's tables would be relocated at the start of every command. */
static bool load(struct decoder *decoder)
{
#ifdef CAPSTONE_IS_LINKED
#define FIND(name) name
#else
#define FIND(name) (library ? dlsym(library, #name) : NULL)
    void *library = dlopen(SONAME(CS_API_MAJOR), RTLD_LAZY);
#endif
#define FOUND(name) (decoder->name = FIND(name)) &&
    return FUNCTIONS(FOUND) true;
}

int decoder_open(Elf64_Half machine, struct decoder **opened, struct error *error)
{
    bool x86 = machine == EM_X86_64;
    struct decoder decoder = {.unit = x86 ? 1 : ARM64_INSTRUCTION_BYTES};

    if (!load(&decoder))
        return error_unsupported(error, "disassembly needs %s; install the capstone library",
                                 SONAME(CS_API_MAJOR));
    if (decoder.cs_open(x86 ? CS_ARCH_X86 : CS_ARCH_AARCH64, x86 ? CS_MODE_64 : CS_MODE_ARM,
                        &decoder.handle) != CS_ERR_OK)
        return error_unsupported(error, "this capstone was built without that architecture");
    if (!(*opened = malloc(sizeof(decoder)))) {
        decoder.cs_close(&decoder.handle);
        return error_no_memory(error);
    }
    **opened = decoder;
    return 0;
}

void decoder_close(struct decoder *decoder)
{
    if (decoder)
        decoder->cs_close(&decoder->handle);
    free(decoder);
}

struct instruction decoder_read(const struct decoder *decoder, const unsigned char *bytes,
                                size_t size, uint64_t address)
{
    struct instruction result = {address, min_u64(size, decoder->unit)};
    cs_insn *found = NULL;
    bool known = decoder->cs_disasm(decoder->handle, bytes, size, address, 1, &found) == 1;

    text_append(result.mnemonic, sizeof(result.mnemonic), "%s",
                known ? found->mnemonic : "(unknown)");
    if (known) {
        result.size = min_u64(found->size, MAX_INSTRUCTION_BYTES);
        text_append(result.operands, sizeof(result.operands), "%s", found->op_str);
        decoder->cs_free(found, 1);
    }
    memcpy(result.bytes, bytes, result.size);
    return result;
}
