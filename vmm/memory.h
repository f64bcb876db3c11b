/* Guest memory: two slots, and checked access to them. */
#pragma once

#include "vmm/state.h"

#define MEMORY_MAX_ARENA (256 * GIB)

/* The arena as it is mapped: in whole huge pages, if those are asked for, of up to 512 MiB. */
uint64_t memory_arena_bytes(const struct vm_config *config);

/* Gives the VM its `ram`, which lies below ABI_ARENA_BASE, or its `arena`, which starts there. */
int memory_map(struct vm *vm, uint64_t base, uint64_t bytes, bool huge, struct error *error);
void memory_destroy(struct vm *vm);

/* Our view of [address, address + bytes), or NULL unless all of it is guest memory. */
void *memory_at(const struct vm *vm, uint64_t address, uint64_t bytes);

/* Takes zeroed, page-aligned guest memory for a table of the monitor's. */
int memory_allocate(struct vm *vm, uint64_t bytes, uint64_t *address, struct error *error);

/* Gives part of the arena back to the host, so that the guest's next touch is a first touch. */
int memory_discard(const struct vm *vm, uint64_t offset, uint64_t bytes, struct error *error);

/* Takes one page out of a stopped VM's memory, once, so that accesses to it exit as MMIO. */
int memory_punch(const struct vm *vm, uint64_t address, struct error *error);

/* Backs all of the VM's memory, and maps it for the guest if KVM can do that beforehand. */
void memory_warm(const struct vcpu *vcpu);
