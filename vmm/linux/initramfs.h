/* An initramfs: a cpio archive in the "newc" format, which Linux unpacks as its root. */
#pragma once

#include "vmm/linux/kernel.h"

/* A folder, a symbolic link or a regular file. A folder comes before what it holds. */
struct initramfs_file {
    char *path;
    char *source; /* the host's file, or the link's target */
    uint32_t mode, modified;
    uint64_t bytes;
};

struct initramfs {
    struct span init;
    const struct initramfs_file *files;
    size_t count;
};

uint64_t initramfs_bytes(const struct initramfs *contents);

/* `into` must be zeroed. Files are read straight into it, so they take no memory of ours. */
int initramfs_write(const struct initramfs *contents, unsigned char *into, struct error *error);
