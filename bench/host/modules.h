/* The parameters of the kernel's modules, one at a time. */
#pragma once

#include "vmm/util.h"

/* A number, or 1 for a switch that is on. Zero if the module, which may be NULL, lacks it. */
uint64_t module_parameter(const char *module, const char *name);

/* The same for the sys/ tree under `sysroot`, with `absent` for a parameter that is not there. */
uint64_t module_parameter_in(const char *sysroot, const char *module, const char *name,
                             uint64_t absent);
