/* Naming the cores of an arm64 host. */
#pragma once

#include <stddef.h>

/* Where cores differ, names each kind with its CPUs. `root` holds cpu0/, cpu1/ and so on. */
void arm64_name_cpus(const char *root, char *name, size_t size);
