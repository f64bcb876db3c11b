/* What a program needs in order to start, read from its file. Nothing in it is trusted. */
#pragma once

#include "vmm/linux/kernel.h"

#define MAX_NEEDED 256

enum program_kind {
    PROGRAM_NONE,
    PROGRAM_FOREIGN, /* an ELF file of another architecture */
    PROGRAM_ELF,
    PROGRAM_SCRIPT,
};

/* The texts of an ELF file point into it. */
struct needs {
    enum program_kind kind;
    char interpreter[256]; /* a script's, or the dynamic loader; empty if it is static */
    char through_env[256]; /* the program that "#!/usr/bin/env" is to find */
    const char *run_path;
    size_t count;
    const char *libraries[MAX_NEEDED];
};

void needs_read(struct span file, struct needs *needs);

/* The next file that ld.so's `cache` lists for the library, or NULL. *index starts at zero. */
const char *cached_library(struct span cache, const char *name, size_t *index);
