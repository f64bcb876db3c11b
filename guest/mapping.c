#include "guest/mapping.h"

/* It stays on in probes that have no such parameter. */
__attribute__((section(".data.parameters"))) uint64_t param_flush = true;

static volatile uint64_t *first_word(const struct mapping *mapping, uint64_t page)
{
    return (volatile uint64_t *)(mapping->address + page * boot->arena_page_bytes);
}

void mapping_open(struct mapping *mapping, uint64_t first, uint64_t pages)
{
    guest_assert((first + 2 * pages) * boot->arena_page_bytes <= boot->arena_bytes, pages);
    mapping->address = ABI_ARENA_BASE + first * boot->arena_page_bytes;
    mapping->pages = pages;
    mapping->entries = (volatile uint64_t *)boot->arena_entries + first;
    mapping->first_entry = mapping->entries[0];
    mapping->first_frame = 0;
    for (uint64_t frame = 2 * pages; frame-- > 0;)
        *first_word(mapping, frame) = frame;
}

void mapping_break(const struct mapping *mapping)
{
    for (uint64_t page = 0; page < mapping->pages; page++)
        mapping->entries[page] = 0;
    page_tables_publish();
}

/* On both architectures an entry holds its frame's address in place, so entries can be added to. */
static void map_frames(const struct mapping *mapping)
{
    for (uint64_t page = 0; page < mapping->pages; page++)
        mapping->entries[page] =
            mapping->first_entry + (mapping->first_frame + page) * boot->arena_page_bytes;
    page_tables_publish();
}

void mapping_make(struct mapping *mapping)
{
    mapping->first_frame = mapping->pages - mapping->first_frame;
    if (param_flush || !TLB_ENTRIES_CAN_CONFLICT)
        map_frames(mapping);
}

bool mapping_repair(const struct cpu *cpu, uint64_t address)
{
    const struct mapping *mapping = cpu->mapping;

    if (param_flush || !mapping ||
        address - mapping->address >= mapping->pages * boot->arena_page_bytes)
        return false;
    tlb_flush_pages(true, mapping->address, mapping->pages);
    map_frames(mapping);
    return true;
}

void mapping_check(struct cpu *cpu, const struct mapping *mapping)
{
    cpu->mapping = mapping;
    page_tables_observe();
    for (uint64_t page = 0; page < mapping->pages; page++)
        if (*first_word(mapping, page) != mapping->first_frame + page)
            count_event(cpu, COUNTER_STALE_TRANSLATIONS, 1);
    /* One check covers all the flushes of a repeated sample. */
    count_event(cpu, COUNTER_TRANSLATIONS_CHECKED, mapping->pages * boot->repeat);
}

void mapping_make_stale(struct mapping *mapping)
{
    mapping->first_frame = !*first_word(mapping, 0);
    map_frames(mapping);
}

bool mapping_is_stale(const struct mapping *mapping)
{
    return *first_word(mapping, 0) != mapping->first_frame;
}
