/* A Linux kernel image of either architecture, as its headers describe it. Nothing is trusted. */
#pragma once

#include "vmm/error.h"
#include "vmm/util.h"

#define KERNEL_MAX_SEGMENTS 8
#define KERNEL_MAX_END GIB /* no kernel is larger, and all of it lies in the first bank of RAM */
#define KERNEL_TABLE_BYTES (1 * MIB) /* no kernel lies below this, where the boot tables go */

#define GZIP_MAGIC "\x1f\x8b"
#define ZSTD_MAGIC "\x28\xb5\x2f\xfd"

struct span {
    const unsigned char *start;
    size_t bytes;
};

/* Addresses count from the start of the guest's RAM. The spans point into the file. */
struct kernel {
    uint16_t machine;   /* EM_X86_64 or EM_AARCH64 */
    struct span packed; /* if it is not empty, it holds the image, and the rest is not filled in */
    uint64_t entry;
    uint64_t end; /* of the memory that it needs before it reads the memory map */
    size_t segment_count;
    struct {
        struct span contents;
        uint64_t address;
    } segments[KERNEL_MAX_SEGMENTS];
    struct span setup_header; /* a bzImage's, which goes into its boot_params */
    struct span payload;      /* a bzImage's packed vmlinux */
};

/*
 * Knows a bzImage, an ELF vmlinux, an arm64 Image, EFI zboot, a unified kernel image, and
 * files packed with gzip or zstd.
 * An error's message continues a sentence that names the file.
 */
int kernel_parse(struct span file, struct kernel *kernel, struct error *error);
