/* Writing a made-up sys/ and proc/ into a temporary folder. */
#pragma once

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "tests/support/test.h"

#define TEMPLATE "/tmp/exitlab-sysroot-XXXXXX"
#define CPU "sys/devices/system/cpu/"

static inline void put(const char *root, const char *name, const char *text)
{
    char path[PATH_MAX];
    snprintf(path, sizeof(path), "%s/%s", root, name);
    for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, S_IRWXU);
        *slash = '/';
    }
    FILE *file = fopen(path, "w");
    require(file, "cannot create %s", path);
    fprintf(file, "%s\n", text);
    assert_int_equal(fclose(file), 0);
}

static inline int remove_entry(const char *path, __attribute__((unused)) const struct stat *status,
                               __attribute__((unused)) int type,
                               __attribute__((unused)) struct FTW *walk)
{
    return remove(path);
}

static inline void remove_tree(const char *root)
{
    assert_int_equal(nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
}
