/* The formats are those of boot.rst (x86) and booting.rst (arm64) in Linux's documentation. */
#include "vmm/linux/kernel.h"

#include <elf.h>
#include <string.h>

#define SECTOR_BYTES 512
#define PARAGRAPH_BYTES 16
#define BZIMAGE_SETUP_SECTS 0x1f1
#define BZIMAGE_SYSSIZE 0x1f4
#define BZIMAGE_HEADER_LENGTH 0x201 /* counted from the magic */
#define BZIMAGE_MAGIC 0x202
#define BZIMAGE_VERSION 0x206
#define BZIMAGE_XLOADFLAGS 0x236
#define BZIMAGE_PAYLOAD_OFFSET 0x248
#define BZIMAGE_PAYLOAD_LENGTH 0x24c
#define BZIMAGE_PREF_ADDRESS 0x258
#define BZIMAGE_INIT_SIZE 0x260
#define BZIMAGE_HEADER_LIMIT 0x290 /* boot_params has other fields from here on */
#define BZIMAGE_ENTRY_64 0x200
#define VERSION_WITH_XLOADFLAGS 0x20c
#define XLF_KERNEL_64 1

#define IMAGE_TEXT_OFFSET 8
#define IMAGE_SIZE 16
#define IMAGE_FLAGS 24
#define IMAGE_MAGIC 56
#define IMAGE_FLAG_BIG_ENDIAN 1
#define IMAGE_BASE (2 * MIB) /* it must be aligned to this */

#define ZBOOT_MAGIC 4
#define ZBOOT_PAYLOAD_OFFSET 8
#define ZBOOT_PAYLOAD_SIZE 12

#define DOS_PE_OFFSET 60
#define PE_SECTION_COUNT 6
#define PE_OPTIONAL_HEADER_SIZE 20
#define PE_OPTIONAL_HEADER 24
#define PE_SECTION_SIZE 8
#define PE_SECTION_BYTES 40
#define PE_SECTION_RAW_SIZE 16
#define PE_SECTION_RAW_OFFSET 20

static bool holds(struct span file, uint64_t offset, uint64_t bytes)
{
    return offset <= file.bytes && bytes <= file.bytes - offset;
}

/* A little-endian field, or zero if the file ends before it does. */
static uint64_t field(struct span file, uint64_t offset, size_t bytes)
{
    uint64_t value = 0;

    if (holds(file, offset, bytes))
        memcpy(&value, file.start + offset, bytes);
    return value;
}

static bool has_magic(struct span file, uint64_t offset, const char *magic)
{
    return holds(file, offset, strlen(magic)) && !memcmp(file.start + offset, magic, strlen(magic));
}

static int take(struct span file, uint64_t offset, uint64_t bytes, struct span *part,
                struct error *error)
{
    if (!holds(file, offset, bytes))
        return error_input(error,
                           "is truncated: its headers describe more than its %zu bytes; copy it "
                           "again",
                           file.bytes);
    *part = (struct span){file.start + offset, bytes};
    return 0;
}

static int add_segment(struct kernel *kernel, struct span contents, uint64_t address,
                       uint64_t memory_bytes, struct error *error)
{
    memory_bytes = max_u64(memory_bytes, contents.bytes);
    if (kernel->segment_count == KERNEL_MAX_SEGMENTS || address < KERNEL_TABLE_BYTES ||
        address > KERNEL_MAX_END || memory_bytes > KERNEL_MAX_END - address)
        return error_input(error, "is not laid out as a Linux kernel is; name a kernel's image");
    kernel->segments[kernel->segment_count].contents = contents;
    kernel->segments[kernel->segment_count++].address = address;
    kernel->end = max_u64(kernel->end, address + memory_bytes);
    return 0;
}

static int refuse_machine(struct error *error)
{
    return error_input(error,
                       "is not a little-endian kernel for x86-64 or arm64; name one that is");
}

static int parse_bzimage(struct span file, struct kernel *kernel, struct error *error)
{
    uint64_t header_end = BZIMAGE_MAGIC + field(file, BZIMAGE_HEADER_LENGTH, 1);
    uint64_t address = field(file, BZIMAGE_PREF_ADDRESS, 8);
    struct span code = {0};

    /* The size is rounded up to a paragraph, which the file need not fill. */
    uint64_t offset = (field(file, BZIMAGE_SETUP_SECTS, 1) + 1) * SECTOR_BYTES;
    uint64_t least = (max_u64(field(file, BZIMAGE_SYSSIZE, 4), 1) - 1) * PARAGRAPH_BYTES;
    TRY(take(file, offset, least, &code, error));
    code.bytes = min_u64(least + PARAGRAPH_BYTES, file.bytes - offset);

    if (field(file, BZIMAGE_VERSION, 2) < VERSION_WITH_XLOADFLAGS ||
        !(field(file, BZIMAGE_XLOADFLAGS, 2) & XLF_KERNEL_64))
        return refuse_machine(error);
    TRY(take(file, BZIMAGE_SETUP_SECTS,
             min_u64(header_end, BZIMAGE_HEADER_LIMIT) - BZIMAGE_SETUP_SECTS, &kernel->setup_header,
             error));
    TRY(take(file, offset + field(file, BZIMAGE_PAYLOAD_OFFSET, 4),
             field(file, BZIMAGE_PAYLOAD_LENGTH, 4), &kernel->payload, error));
    kernel->machine = EM_X86_64;
    kernel->entry = address + BZIMAGE_ENTRY_64;
    return add_segment(kernel, code, address, field(file, BZIMAGE_INIT_SIZE, 4), error);
}

/* An Image's own size includes its BSS, so only the sections of its EFI header show a cut. */
static int check_pe_sections(struct span file, struct error *error)
{
    uint64_t pe = field(file, DOS_PE_OFFSET, 4);
    uint64_t section = pe + PE_OPTIONAL_HEADER + field(file, pe + PE_OPTIONAL_HEADER_SIZE, 2);
    struct span ignored;

    TRY(take(file, pe, PE_OPTIONAL_HEADER, &ignored, error));
    for (uint64_t left = field(file, pe + PE_SECTION_COUNT, 2); left > 0; left--) {
        TRY(take(file, section, PE_SECTION_BYTES, &ignored, error));
        TRY(take(file, field(file, section + PE_SECTION_RAW_OFFSET, 4),
                 field(file, section + PE_SECTION_RAW_SIZE, 4), &ignored, error));
        section += PE_SECTION_BYTES;
    }
    return 0;
}

static int parse_image(struct span file, struct kernel *kernel, struct error *error)
{
    if (field(file, IMAGE_FLAGS, 8) & IMAGE_FLAG_BIG_ENDIAN)
        return refuse_machine(error);
    if (has_magic(file, 0, "MZ"))
        TRY(check_pe_sections(file, error));
    kernel->machine = EM_AARCH64;
    kernel->entry = IMAGE_BASE + field(file, IMAGE_TEXT_OFFSET, 8);
    return add_segment(kernel, file, kernel->entry, field(file, IMAGE_SIZE, 8), error);
}

/* x86's vmlinux names physical addresses. arm64's names virtual ones, and begins with its entry. */
static int parse_elf(struct span file, struct kernel *kernel, struct error *error)
{
    Elf64_Ehdr header;
    struct span part = {0};

    TRY(take(file, 0, sizeof(header), &part, error));
    memcpy(&header, part.start, sizeof(header));
    if (header.e_ident[EI_CLASS] != ELFCLASS64 ||
        (header.e_machine != EM_X86_64 && header.e_machine != EM_AARCH64))
        return refuse_machine(error);

    uint64_t shift = header.e_machine == EM_AARCH64 ? IMAGE_BASE - header.e_entry : 0;
    bool has_kernel_address = false;

    kernel->machine = header.e_machine;
    kernel->entry = header.e_entry + shift;
    for (size_t i = 0; i < header.e_phnum; i++) {
        Elf64_Phdr segment;

        TRY(take(file, header.e_phoff + i * sizeof(segment), sizeof(segment), &part, error));
        memcpy(&segment, part.start, sizeof(segment));
        if (segment.p_type != PT_LOAD)
            continue;
        if (header.e_entry - segment.p_vaddr < segment.p_memsz)
            kernel->entry = header.e_entry - segment.p_vaddr + segment.p_paddr + shift;
        has_kernel_address |= (int64_t)segment.p_vaddr < 0;
        if (!has_kernel_address)
            break;
        TRY(take(file, segment.p_offset, segment.p_filesz, &part, error));
        TRY(add_segment(kernel, part, segment.p_paddr + shift, segment.p_memsz, error));
    }
    if (!has_kernel_address)
        return error_input(error, "is an ELF file but not a kernel; name a kernel's image");
    return 0;
}

/* A unified kernel image is a PE file that has the kernel in a section. Others give nothing. */
static struct span unified_kernel(struct span file)
{
    uint64_t pe = field(file, DOS_PE_OFFSET, 4);
    uint64_t section = pe + PE_OPTIONAL_HEADER + field(file, pe + PE_OPTIONAL_HEADER_SIZE, 2);

    for (uint64_t left = field(file, pe + PE_SECTION_COUNT, 2);
         has_magic(file, 0, "MZ") && left > 0; left--, section += PE_SECTION_BYTES) {
        uint64_t offset = field(file, section + PE_SECTION_RAW_OFFSET, 4);
        uint64_t bytes = field(file, section + PE_SECTION_SIZE, 4);

        if (has_magic(file, section, ".linux") && holds(file, offset, bytes))
            return (struct span){file.start + offset, bytes};
    }
    return (struct span){0};
}

int kernel_parse(struct span file, struct kernel *kernel, struct error *error)
{
    *kernel = (struct kernel){0};
    if (unified_kernel(file).bytes)
        file = unified_kernel(file);
    if (has_magic(file, 0, "\3757zXZ"))
        return error_input(error, "is packed with xz; unpack a copy with 'xz -dc', and name that");
    if (has_magic(file, 0, GZIP_MAGIC) || has_magic(file, 0, ZSTD_MAGIC))
        return take(file, 0, file.bytes, &kernel->packed, error);
    if (has_magic(file, 0, "MZ") && has_magic(file, ZBOOT_MAGIC, "zimg"))
        return take(file, field(file, ZBOOT_PAYLOAD_OFFSET, 4),
                    max_u64(field(file, ZBOOT_PAYLOAD_SIZE, 4), 1), &kernel->packed, error);
    if (has_magic(file, 0, ELFMAG))
        return parse_elf(file, kernel, error);
    if (has_magic(file, IMAGE_MAGIC, "ARM\x64"))
        return parse_image(file, kernel, error);
    if (has_magic(file, BZIMAGE_MAGIC, "HdrS"))
        return parse_bzimage(file, kernel, error);
    return error_input(error, "is not a Linux kernel; name a bzImage, a vmlinux or an arm64 Image "
                              "(plain, or packed with gzip, zstd or EFI zboot)");
}
