#include "vmm/linux/initramfs.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#define HEADER_BYTES 110
#define ALIGNMENT 4
#define EXECUTABLE (S_IFREG | 0755)

/* Returns where the next entry begins. */
static size_t write_entry(const struct initramfs_file *file, unsigned mode, unsigned char *into,
                          size_t offset)
{
    size_t name_bytes = strlen(file->name) + 1;
    size_t contents = align_up(offset + HEADER_BYTES + name_bytes, ALIGNMENT);

    /* Inode, mode, owner, group, links, time, size, two devices, name's size, checksum, name. */
    if (into)
        snprintf((char *)into + offset, HEADER_BYTES + name_bytes,
                 "070701%08x%08x%08x%08x%08x%08x%08x%032x%08x%08x%s", 0, mode, 0, 0, 1, 0,
                 (unsigned)file->contents.bytes, 0, (unsigned)name_bytes, 0, file->name);
    if (into && file->contents.bytes)
        memcpy(into + contents, file->contents.start, file->contents.bytes);
    return align_up(contents + file->contents.bytes, ALIGNMENT);
}

size_t initramfs_write(const struct initramfs_file *files, size_t count, unsigned char *into)
{
    size_t offset = 0;

    for (size_t i = 0; i < count; i++)
        offset = write_entry(&files[i], EXECUTABLE, into, offset);
    return write_entry(&(struct initramfs_file){"TRAILER!!!"}, 0, into, offset);
}
