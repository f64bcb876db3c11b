#include "vmm/linux/initramfs.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "guest/linux/abi.h"

#define HEADER_BYTES 110
#define ALIGNMENT 4
#define EXECUTABLE (S_IFREG | 0755)

/* Returns where the next entry begins. */
static size_t write_entry(const char *name, unsigned mode, struct span file, unsigned char *into,
                          size_t offset)
{
    size_t name_bytes = strlen(name) + 1;
    size_t contents = align_up(offset + HEADER_BYTES + name_bytes, ALIGNMENT);

    /* Inode, mode, owner, group, links, time, size, two devices, name's size, checksum, name. */
    if (into)
        snprintf((char *)into + offset, HEADER_BYTES + name_bytes,
                 "070701%08x%08x%08x%08x%08x%08x%08x%032x%08x%08x%s", 0, mode, 0, 0, 1, 0,
                 (unsigned)file.bytes, 0, (unsigned)name_bytes, 0, name);
    if (into && file.bytes)
        memcpy(into + contents, file.start, file.bytes);
    return align_up(contents + file.bytes, ALIGNMENT);
}

size_t initramfs_write(struct span init, struct span program, unsigned char *into)
{
    size_t offset = write_entry("init", EXECUTABLE, init, into, 0);

    if (program.bytes)
        offset = write_entry(LINUX_PROGRAM, EXECUTABLE, program, into, offset);
    return write_entry("TRAILER!!!", 0, (struct span){0}, into, offset);
}
