/* The files that a user's command needs: itself, its loader and libraries, and what is put in. */
#pragma once

#include "bench/util/json.h"
#include "vmm/linux/initramfs.h"

#define PARCEL_MAX_BYTES (900 * MIB)
#define PARCEL_MAX_FILES 100000
#define PLAIN_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

/* What comes by a relative path lies under here in a guest, and is copied afresh on the host. */
#define PARCEL_ROOT "/exitlab"

struct parcel {
    /* Set before anything is added. */
    char folder[256]; /* the working folder: under PARCEL_ROOT, and deep enough for any ".." */
    const char *path; /* the command's PATH */
    const char *library_path; /* its LD_LIBRARY_PATH, or "" */

    struct initramfs_file *files;
    size_t count;
    uint64_t bytes; /* as a tmpfs holds them */
    json_t *seen;   /* the paths of `files` */
};

/*
 * Adds a file or a folder, with whatever its programs need, and runs none of them. `to` is its path
 * for the command. What cannot be brought is ERROR_INPUT.
 */
int parcel_add(struct parcel *parcel, const char *from, const char *to, struct error *error);

/* Copies what lies under PARCEL_ROOT into the host's folder `root`. */
int parcel_unpack(const struct parcel *parcel, const char *root, struct error *error);

void parcel_free(struct parcel *parcel);

/* Searches a list of folders as a shell would. False if none has such a program. */
bool find_program(const char *name, const char *folders, char *found, size_t size);
