#include "guest/window.h"

uint64_t param_flush = true; /* it stays so in probes that have no such parameter */

static volatile uint64_t *first_word(const struct window *window, uint64_t page)
{
    return (volatile uint64_t *)(window->address + page * boot->arena_page_bytes);
}

void window_open(struct window *window, uint64_t first, uint64_t pages)
{
    guest_assert((first + 2 * pages) * boot->arena_page_bytes <= boot->arena_bytes, pages);
    window->address = ABI_ARENA_BASE + first * boot->arena_page_bytes;
    window->pages = pages;
    window->entries = (volatile uint64_t *)boot->arena_entries + first;
    window->first_entry = window->entries[0];
    window->first_frame = 0;
    for (uint64_t frame = 2 * pages; frame-- > 0;)
        *first_word(window, frame) = frame;
}

void window_break(const struct window *window)
{
    for (uint64_t page = 0; page < window->pages; page++)
        window->entries[page] = 0;
    page_tables_publish();
}

/* On both architectures an entry holds its frame's address in place, so entries can be added to. */
static void map_frames(const struct window *window)
{
    for (uint64_t page = 0; page < window->pages; page++)
        window->entries[page] =
            window->first_entry + (window->first_frame + page) * boot->arena_page_bytes;
    page_tables_publish();
}

void window_make(struct window *window)
{
    window->first_frame = window->pages - window->first_frame;
    if (param_flush || !TLB_ENTRIES_CAN_CONFLICT)
        map_frames(window);
}

bool window_mend(const struct cpu *cpu, uint64_t address)
{
    const struct window *window = cpu->window;

    if (param_flush || !window ||
        address - window->address >= window->pages * boot->arena_page_bytes)
        return false;
    tlb_flush_pages(true, window->address, window->pages);
    map_frames(window);
    return true;
}

void window_check(struct cpu *cpu, const struct window *window)
{
    cpu->window = window;
    page_tables_observe();
    for (uint64_t page = 0; page < window->pages; page++)
        if (*first_word(window, page) != window->first_frame + page)
            count_event(cpu, COUNTER_STALE_TRANSLATIONS, 1);
    /* One check covers all the flushes of a repeated sample. */
    count_event(cpu, COUNTER_TRANSLATIONS_CHECKED, window->pages * boot->repeat);
}
