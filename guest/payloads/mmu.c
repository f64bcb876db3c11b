/* The guest's side of what the host does to its memory. The monitor times its own part. */
#include "guest/runtime.h"

PARAMETER(action);
PARAMETER(range);
PARAMETER(pages);

/* Odd while the host may be acting. A target answers each value in its `progress`. */
static _Alignas(ABI_CACHE_LINE) uint64_t epoch;

/* A target records no samples, so its buffer is free to hold this. */
#define LONGEST_STALL(cpu) ((cpu)->abi.samples[0].ticks[0])

INLINE volatile uint64_t *host_page(uint64_t index)
{
    return (volatile uint64_t *)(ABI_ARENA_BASE + index * boot->host_page_bytes);
}

INLINE void write_pages(uint64_t first, uint64_t count)
{
    for (uint64_t page = first; page < first + count; page++)
        *host_page(page) = 1;
}

/* A stall is a gap between two reads of the counter. The last read follows the epoch's end. */
static _Noreturn void watch_for_stalls(struct cpu *cpu)
{
    for (uint64_t watched = 1;; watched += 2) {
        spin_until(load_acquire(epoch) == watched);

        uint64_t last = counter_read(), longest = 0;
        store_release(cpu->progress, watched);
        for (bool over = false; !over;) {
            over = load_acquire(epoch) != watched;

            uint64_t now = counter_read();
            if (now - last > longest)
                longest = now - last;
            last = now;
        }
        LONGEST_STALL(cpu) = longest;
        store_release(cpu->progress, watched + 1);
    }
}

static void advance_epoch(void)
{
    store_release(epoch, epoch + 1);
    for (uint32_t rank = 0; rank < boot->targets; rank++)
        spin_until(load_acquire(target(rank)->progress) == epoch);
}

/* Each page's second word is set before the host acts. Only unmapping must lose it. */
PAYLOAD(tlb_host_flush)
{
    uint64_t pages = param_range / boot->host_page_bytes;

    if (cpu->abi.role == ROLE_TARGET)
        watch_for_stalls(cpu);
    while (sampling(cpu)) {
        struct abi_sample *sample = &cpu->abi.samples[cpu->abi.count];

        for (uint64_t page = 0; page < pages; page++)
            host_page(page)[1] = 1;
        advance_epoch();
        call_monitor(cpu, CALL_PROBE);
        advance_epoch();

        uint64_t start = timed_begin();
        write_pages(0, pages);
        sample->ticks[2] = timed_end() - start;
        sample->ticks[1] = 0;
        for (uint32_t rank = 0; rank < boot->targets; rank++)
            if (LONGEST_STALL(target(rank)) > sample->ticks[1])
                sample->ticks[1] = LONGEST_STALL(target(rank));
        record(cpu, cpu->abi.called_at, sample->ticks[0]);
        for (uint64_t page = 0; page < pages; page++)
            count_event(cpu, COUNTER_STALE_TRANSLATIONS,
                        host_page(page)[1] != (param_action != HOST_UNMAP));
        count_event(cpu, COUNTER_TRANSLATIONS_CHECKED, pages);
    }
}

/* The warm-up has at least two samples, so no timed store is a page's first touch. */
PAYLOAD(exit_dirty)
{
    uint64_t pages = param_pages;

    for (uint64_t round = 0; sampling(cpu); round++) {
        uint64_t start = timed_begin();

        write_pages(round % 2 * pages, pages);
        uint64_t end = timed_end();
        call_monitor(cpu, CALL_PROBE);
        record(cpu, start, end - start);
    }
}
