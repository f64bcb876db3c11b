#include "bench/command/needs.h"

#include <elf.h>
#include <stdio.h>
#include <string.h>

#include "vmm/linux/arch.h"

#define CACHE_MAGIC "glibc-ld.so.cache1.1"
#define CACHE_HEADER_BYTES 48

static bool take(struct span file, uint64_t offset, void *into, size_t bytes)
{
    if (offset > file.bytes || bytes > file.bytes - offset)
        return false;
    memcpy(into, file.start + offset, bytes);
    return true;
}

/* "" unless the text ends within the file. */
static const char *text_at(struct span file, uint64_t offset)
{
    return offset < file.bytes && memchr(file.start + offset, 0, file.bytes - offset)
               ? (const char *)file.start + offset
               : "";
}

static bool take_segment(struct span file, const Elf64_Ehdr *header, size_t index,
                         Elf64_Phdr *segment)
{
    return index < header->e_phnum &&
           take(file, header->e_phoff + index * sizeof(*segment), segment, sizeof(*segment));
}

static uint64_t offset_of(struct span file, const Elf64_Ehdr *header, uint64_t address)
{
    Elf64_Phdr segment;

    for (size_t i = 0; take_segment(file, header, i, &segment); i++)
        if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz)
            return address - segment.p_vaddr + segment.p_offset;
    return file.bytes;
}

static void read_dynamic(struct span file, const Elf64_Ehdr *header, uint64_t start,
                         struct needs *needs)
{
    uint64_t texts = file.bytes;
    Elf64_Dyn entry;

    for (uint64_t at = start; take(file, at, &entry, sizeof(entry)) && entry.d_tag;
         at += sizeof(entry))
        if (entry.d_tag == DT_STRTAB)
            texts = offset_of(file, header, entry.d_un.d_ptr);
    for (uint64_t at = start; take(file, at, &entry, sizeof(entry)) && entry.d_tag;
         at += sizeof(entry)) {
        if (entry.d_tag == DT_NEEDED && needs->count < MAX_NEEDED)
            needs->libraries[needs->count++] = text_at(file, texts + entry.d_un.d_val);
        if (entry.d_tag == DT_RUNPATH || entry.d_tag == DT_RPATH)
            needs->run_path = text_at(file, texts + entry.d_un.d_val);
    }
}

/* A carriage return stays part of a name, as it does for the kernel. */
static void read_script(struct span file, struct needs *needs)
{
    char line[sizeof(needs->interpreter)] = "", *rest, *word;

    take(file, strlen("#!"), line, min_u64(file.bytes - strlen("#!"), sizeof(line) - 1));
    line[strcspn(line, "\n")] = '\0';
    needs->kind = PROGRAM_SCRIPT;
    snprintf(needs->interpreter, sizeof(needs->interpreter), "%s",
             strtok_r(line, " \t", &rest) ?: "");
    while (!strcmp(basename(needs->interpreter), "env") && !*needs->through_env &&
           (word = strtok_r(NULL, " \t", &rest)))
        if (*word != '-' && !strchr(word, '='))
            snprintf(needs->through_env, sizeof(needs->through_env), "%s", word);
}

void needs_read(struct span file, struct needs *needs)
{
    Elf64_Ehdr header;
    Elf64_Phdr segment;

    *needs = (struct needs){.run_path = ""};
    if (file.bytes > strlen("#!") && !memcmp(file.start, "#!", strlen("#!")))
        return read_script(file, needs);
    if (!take(file, 0, &header, sizeof(header)) || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return;
    needs->kind = header.e_machine == arch_linux.machine && header.e_ident[EI_CLASS] == ELFCLASS64
                      ? PROGRAM_ELF
                      : PROGRAM_FOREIGN;
    for (size_t i = 0; needs->kind == PROGRAM_ELF && take_segment(file, &header, i, &segment);
         i++) {
        if (segment.p_type == PT_INTERP)
            snprintf(needs->interpreter, sizeof(needs->interpreter), "%s",
                     text_at(file, segment.p_offset));
        if (segment.p_type == PT_DYNAMIC)
            read_dynamic(file, &header, segment.p_offset, needs);
    }
}

const char *cached_library(struct span cache, const char *name, size_t *index)
{
    const unsigned char *start =
        cache.bytes ? memmem(cache.start, cache.bytes, CACHE_MAGIC, strlen(CACHE_MAGIC)) : NULL;
    struct span table = {start, start ? cache.bytes - (size_t)(start - cache.start) : 0};
    struct {
        uint32_t flags, name, path, unused[3];
    } entry;
    uint32_t count = 0;

    take(table, strlen(CACHE_MAGIC), &count, sizeof(count));
    while (*index < count &&
           take(table, CACHE_HEADER_BYTES + (*index)++ * sizeof(entry), &entry, sizeof(entry)))
        if (!strcmp(text_at(table, entry.name), name))
            return text_at(table, entry.path);
    return NULL;
}
