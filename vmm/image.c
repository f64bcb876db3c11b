#include "vmm/image.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "vmm/text.h"

/* The Makefile builds the guest first and names its file. */
EMBED_FILE(guest_image, GUEST_IMAGE);

struct image image_from(const unsigned char *file)
{
    const Elf64_Ehdr *header = (const void *)file;
    const Elf64_Shdr *sections = (const void *)(file + header->e_shoff);
    struct image image = {
        .file = file, .header = header, .segments = (const void *)(file + header->e_phoff)};

    for (size_t i = 0; i < header->e_shnum; i++) {
        if (sections[i].sh_type != SHT_SYMTAB)
            continue;
        image.symbols = (const void *)(file + sections[i].sh_offset);
        image.symbol_count = sections[i].sh_size / sizeof(Elf64_Sym);
        image.names = (const char *)file + sections[sections[i].sh_link].sh_offset;
    }
    return image;
}

struct image image_native(void)
{
    return image_from(guest_image);
}

uint64_t image_symbol(const struct image *image, const char *prefix, const char *name,
                      const char *suffix)
{
    char wanted[128];

    snprintf(wanted, sizeof(wanted), "%s%s%s", prefix, name, suffix);
    for (char *next = wanted; (next = strpbrk(next, ".-"));)
        *next = '_';
    for (size_t i = 0; i < image->symbol_count; i++)
        if (!strcmp(image->names + image->symbols[i].st_name, wanted))
            return image->symbols[i].st_value;
    return 0;
}

const Elf64_Sym *image_function(const struct image *image, uint64_t address)
{
    const Elf64_Phdr *code = image->segments;
    const Elf64_Sym *nearest = NULL;

    for (size_t i = 0; i < image->symbol_count && address - code->p_vaddr < code->p_memsz; i++) {
        const Elf64_Sym *symbol = &image->symbols[i];

        if (ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_value <= address &&
            (!nearest || symbol->st_value > nearest->st_value))
            nearest = symbol;
    }
    return nearest;
}

void image_describe(const struct image *image, uint64_t address, char *text, size_t size)
{
    const Elf64_Sym *function = image_function(image, address);

    if (function)
        text_append(text, size, "%s+0x%" PRIx64, image->names + function->st_name,
                    address - function->st_value);
    else
        text_append(text, size, "0x%" PRIx64, address);
}
