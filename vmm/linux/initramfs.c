#include "vmm/linux/initramfs.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define HEADER_BYTES 110
#define ALIGNMENT 4
#define INIT "init"
#define TRAILER "TRAILER!!!"

static uint64_t header_bytes(const char *path)
{
    return align_up(HEADER_BYTES + strlen(path) + 1, ALIGNMENT);
}

uint64_t initramfs_bytes(const struct initramfs *contents)
{
    uint64_t bytes =
        header_bytes(INIT) + align_up(contents->init.bytes, ALIGNMENT) + header_bytes(TRAILER);

    for (size_t i = 0; i < contents->count; i++)
        bytes +=
            header_bytes(contents->files[i].path) + align_up(contents->files[i].bytes, ALIGNMENT);
    return bytes;
}

/* Moves *next past the entry, and returns where its contents go. */
static unsigned char *add_entry(unsigned char **next, const struct initramfs_file *file)
{
    unsigned char *contents = *next + header_bytes(file->path);

    /* Inode, mode, owner, group, links, time, size, two devices, name's size, checksum, name. */
    snprintf((char *)*next, header_bytes(file->path),
             "070701%08x%08x%08x%08x%08x%08x%08x%032x%08x%08x%s", 0, file->mode, 0, 0, 1,
             file->modified, (unsigned)file->bytes, 0, (unsigned)strlen(file->path) + 1, 0,
             file->path);
    *next = contents + align_up(file->bytes, ALIGNMENT);
    return contents;
}

static int read_whole(const struct initramfs_file *file, unsigned char *into, struct error *error)
{
    int fd = open(file->source, O_RDONLY | O_CLOEXEC);
    uint64_t done = 0;
    char more;

    if (fd < 0)
        return error_errno(error, "cannot read %s", file->source);
    for (ssize_t bytes; (bytes = read(fd, into + done, file->bytes - done)) > 0;)
        done += (uint64_t)bytes;

    bool changed = done < file->bytes || read(fd, &more, 1) != 0;

    close(fd);
    return changed
               ? error_failed(error, EIO,
                              "%s has changed its size since the start; put it in by a relative "
                              "path, so that each run has a copy",
                              file->source)
               : 0;
}

int initramfs_write(const struct initramfs *contents, unsigned char *into, struct error *error)
{
    struct span init = contents->init;

    memcpy(add_entry(&into,
                     &(struct initramfs_file){INIT, NULL, S_IFREG | ACCESSPERMS, 0, init.bytes}),
           init.start, init.bytes);
    for (size_t i = 0; i < contents->count; i++) {
        const struct initramfs_file *file = &contents->files[i];
        unsigned char *place = add_entry(&into, file);

        if (S_ISLNK(file->mode))
            memcpy(place, file->source, file->bytes);
        else if (S_ISREG(file->mode))
            TRY(read_whole(file, place, error));
    }
    add_entry(&into, &(struct initramfs_file){TRAILER});
    return 0;
}
