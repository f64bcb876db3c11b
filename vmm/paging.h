/* The page tables that the embedded guest starts with. */
#pragma once

#include "vmm/state.h"

/* Maps RAM, the devices and the arena, each at its own address, and sets vm->page_table. */
int paging_build(struct vm *vm, struct error *error);
