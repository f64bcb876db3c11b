/* The files that go into a Linux VM, mapped for as long as it takes to load them. */
#pragma once

#include "vmm/linux/kernel.h"

#define FILE_MAX_BYTES (4 * GIB) /* leaves room for a vmlinux with debugging information */

/* `what` is how an error names the file, as in "the kernel". */
int file_map(const char *what, const char *path, struct span *file, struct error *error);
void file_unmap(struct span *file); /* accepts an empty span */

struct kernel_file {
    struct kernel kernel; /* never packed, and for this architecture */
    struct span mapping;
};

/*
 * A file that will not do is ERROR_INPUT. Without `to_boot` it is only checked, which is quicker.
 * Nothing is held after a failure.
 */
int kernel_file_open(struct kernel_file *file, const char *path, bool to_boot, struct error *error);
void kernel_file_close(struct kernel_file *file);

/*
 * Unpacks gzip or zstd to into[capacity], and returns the size, or -ENOSYS for a format that it
 * does not know. An error's message continues a sentence that names the file. The library's weak
 * definition knows none, so that it needs neither zlib nor libzstd; the command replaces it.
 */
ssize_t kernel_unpack(struct span packed, void *into, size_t capacity, struct error *error);
