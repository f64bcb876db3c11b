/* An initramfs: a cpio archive in the "newc" format, which Linux unpacks as its root. */
#pragma once

#include "vmm/linux/kernel.h"

/*
 * Holds /init and, unless it is empty, LINUX_PROGRAM. Returns the archive's size, and writes it to
 * `into` unless that is NULL. `into` must be zeroed.
 */
size_t initramfs_write(struct span init, struct span program, unsigned char *into);
