/* The guests that the command carries: its own, and the other architecture's for reading. */
#pragma once

#include "vmm/error.h"
#include "vmm/image.h"

/* `arch` is a value of --arch, or NULL for this host's. */
int guest_for_arch(const char *arch, struct image *image, struct error *error);
