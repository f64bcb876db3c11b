/* What the host's kernel says of this process's memory, in and around a VM. */
#pragma once

#include "vmm/vm.h"

/* The share of the resident arena, or with none of RAM, in huge pages; negative if unknown. */
double resident_huge_fraction(const struct vm *vm);

/* What this process alone holds, resident or swapped out, outside guest memory. */
uint64_t resident_private_bytes(const struct vm *vm);
