/* An initramfs: a cpio archive in the "newc" format, which Linux unpacks as its root. */
#pragma once

#include "vmm/linux/kernel.h"

/* An executable in the root folder. */
struct initramfs_file {
    const char *name;
    struct span contents;
};

/* Returns the archive's size, and writes it to `into` unless that is NULL. `into` must be zeroed.
 */
size_t initramfs_write(const struct initramfs_file *files, size_t count, unsigned char *into);
