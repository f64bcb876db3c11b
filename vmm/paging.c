/*
 * The guest's page tables. Each level is one array that spans as many pages as it needs, so that
 * entry i of a level maps the i-th piece of the address space and nothing has to be walked.
 */
#include "vmm/paging.h"

#include "vmm/arch.h"
#include "vmm/memory.h"

#define LEVEL_BITS 9
#define TOP_LEVEL 3

struct table {
    uint64_t address;
    uint64_t *entries;
};

static uint64_t entry_span(unsigned level)
{
    return ABI_PAGE_BYTES << (LEVEL_BITS * level);
}

static int allocate_table(struct vm *vm, uint64_t entries, struct table *table, struct error *error)
{
    uint64_t bytes = align_up(entries * sizeof(uint64_t), ABI_PAGE_BYTES);

    TRY(memory_allocate(vm, bytes, &table->address, error));
    table->entries = memory_at(vm, table->address, bytes);
    return 0;
}

/* Fills the entries of `level` from `entry` on, for [base, end). */
static void map(uint64_t *entry, unsigned level, uint64_t base, uint64_t end, enum mapping mapping)
{
    for (uint64_t address = base; address < end; address += entry_span(level))
        *entry++ = arch_page_entry(address, level, mapping);
}

/* Points the entries of `level` from `entry` on at the pages of the level below. */
static void link_tables(uint64_t *entry, unsigned level, const struct table *below, uint64_t bytes)
{
    for (uint64_t page = 0; page < divide_up(bytes, entry_span(level)); page++)
        entry[page] = arch_page_entry(below->address + page * ABI_PAGE_BYTES, level, MAP_TABLE);
}

static void map_large(const struct table *directory, uint64_t base, uint64_t end,
                      enum mapping mapping)
{
    map(&directory->entries[base / ABI_LARGE_PAGE_BYTES], 1, base, end, mapping);
}

static int map_small(struct vm *vm, const struct table *directory, uint64_t base, uint64_t end,
                     enum mapping mapping, struct table *leaves, struct error *error)
{
    TRY(allocate_table(vm, (end - base) / ABI_PAGE_BYTES, leaves, error));
    map(leaves->entries, 0, base, end, mapping);
    link_tables(&directory->entries[base / ABI_LARGE_PAGE_BYTES], 1, leaves, end - base);
    return 0;
}

/*
 * A large guest page over small host pages is cached in pieces, and while the TLB holds one,
 * Intel's INVLPG is reported to flush everything. So RAM has small pages wherever the arena has.
 */
static int map_ram(struct vm *vm, const struct table *directory, uint64_t base, uint64_t end,
                   enum mapping mapping, struct error *error)
{
    struct table leaves;

    if (vm->arena.bytes && !vm->config.large_guest_pages)
        return map_small(vm, directory, base, end, mapping, &leaves, error);
    map_large(directory, base, end, mapping);
    return 0;
}

static int map_arena(struct vm *vm, const struct table *directory, struct error *error)
{
    uint64_t first = ABI_ARENA_BASE / ABI_LARGE_PAGE_BYTES;
    uint64_t end = ABI_ARENA_BASE + vm->arena.bytes;
    struct table leaves;

    vm->boot->arena_bytes = vm->arena.bytes;
    if (vm->config.large_guest_pages) {
        map_large(directory, ABI_ARENA_BASE, end, MAP_ARENA);
        vm->boot->arena_page_bytes = ABI_LARGE_PAGE_BYTES;
        vm->boot->arena_entries = directory->address + first * sizeof(uint64_t);
        return 0;
    }
    TRY(map_small(vm, directory, ABI_ARENA_BASE, end, MAP_ARENA, &leaves, error));
    vm->boot->arena_page_bytes = ABI_PAGE_BYTES;
    vm->boot->arena_entries = leaves.address;
    return 0;
}

int paging_build(struct vm *vm, struct error *error)
{
    uint64_t end = ABI_ARENA_BASE + vm->arena.bytes;
    struct table tables[TOP_LEVEL + 1];

    for (unsigned level = 1; level <= TOP_LEVEL; level++) {
        TRY(allocate_table(vm, divide_up(end, entry_span(level)), &tables[level], error));
        if (level > 1)
            link_tables(tables[level].entries, level, &tables[level - 1], end);
    }
    vm->page_table = tables[TOP_LEVEL].address;
    TRY(map_ram(vm, &tables[1], ABI_CODE_BASE, ABI_BOOT_BASE, MAP_CODE, error));
    TRY(map_ram(vm, &tables[1], ABI_BOOT_BASE, vm->ram.base + vm->ram.bytes, MAP_DATA, error));
    map_large(&tables[1], ABI_DEVICE_BASE, ABI_ARENA_BASE, MAP_DEVICE);
    return vm->arena.bytes ? map_arena(vm, &tables[1], error) : 0;
}
