/*
 * TLB flushes. The flush is always made in kernel mode; the loads and the page-table stores
 * around it are made in the mode that was asked for, since an interpreter keeps no stale
 * translation. With the `flush` parameter off it is left out, and the checks must notice.
 */
#include "guest/mapping.h"
#include "guest/targets.h"

PARAMETER(flush);
PARAMETER(pages);
PARAMETER(working_set);

/* A sender's mapping lives on its stack; kernel-mode functions find it through `progress`. */
static struct mapping *own_mapping(const struct cpu *cpu)
{
    return (struct mapping *)cpu->progress;
}

/* Chooses the form before the first timestamp, so that the timed region is the flush alone. */
#define TIME_FLUSH(cpu, other_form, flush, ...)                                               \
    do {                                                                                      \
        if (!param_flush)                                                                     \
            TIME_VARIANT(cpu, "with flush=off", __asm__ volatile(""));                        \
        else if (other_form)                                                                  \
            TIME_VARIANT(cpu, "with INVPCID or scope=broadcast", flush(true, ##__VA_ARGS__)); \
        else                                                                                  \
            TIME(cpu, flush(false, ##__VA_ARGS__));                                           \
    } while (0)

static void time_page_flush(struct cpu *cpu)
{
    uint64_t address = own_mapping(cpu)->address;

    TIME_FLUSH(cpu, tlb_other_form(), tlb_flush_pages, address, 1);
}

static void time_range_flush(struct cpu *cpu)
{
    uint64_t address = own_mapping(cpu)->address;
    uint64_t pages = own_mapping(cpu)->pages;

    TIME_FLUSH(cpu, tlb_other_form(), tlb_flush_pages, address, pages);
}

static void time_space_flush(struct cpu *cpu)
{
    TIME_FLUSH(cpu, tlb_other_form(), tlb_flush_space);
}

static void time_full_flush(struct cpu *cpu)
{
    TIME_FLUSH(cpu, tlb_other_form_for_all(), tlb_flush_all);
}

static void open_own_mapping(struct cpu *cpu, struct mapping *mapping, uint64_t pages)
{
    privileged(cpu, arch_prepare_tlb);
    mapping_open(mapping, ABI_SENDER_PAGES(pages) * cpu->abi.rank, pages);
    cpu->progress = (uint64_t)mapping;
}

/* A neighbour that is never flushed shows whether a flush took more than it was asked to. */
static void sample_flushes(struct cpu *cpu, cpu_function *time_flush, uint64_t pages)
{
    struct mapping mapping, neighbour;

    open_own_mapping(cpu, &mapping, pages);
    mapping_open(&neighbour, ABI_SENDER_PAGES(pages) * cpu->abi.rank + 2 * pages, 1);
    while (sampling(cpu)) {
        if (!TLB_ENTRIES_CAN_CONFLICT)
            mapping_make_stale(&neighbour);
        mapping_break(&mapping);
        privileged(cpu, time_flush);
        if (mapping_is_stale(&neighbour))
            count_event(cpu, COUNTER_NEIGHBOURS_KEPT, boot->repeat);
        mapping_make(&mapping);
        mapping_check(cpu, &mapping);
    }
}

PAYLOAD(tlb_page)
{
    sample_flushes(cpu, time_page_flush, 1);
}

PAYLOAD(tlb_range)
{
    sample_flushes(cpu, time_range_flush, param_pages);
}

PAYLOAD(tlb_asid)
{
    sample_flushes(cpu, time_space_flush, 1);
}

PAYLOAD(tlb_all)
{
    sample_flushes(cpu, time_full_flush, 1);
}

/*
 * Links one word of each small page into a chain. The step between pages defeats prefetchers that
 * look at neighbours. The word moves through the page, and slips by one line at each lap, so that
 * the lines spread over the cache's sets even where the pages are physically contiguous.
 */
static void *volatile *link_pages(uint64_t base, uint64_t pages)
{
    enum {
        PRIME_STEP = 1000003,
        LINE_BYTES = 64,
        LINES = ABI_PAGE_BYTES / LINE_BYTES
    };
    void *volatile *next = NULL;

    for (uint64_t i = 0; i < pages; i++) {
        uint64_t page = i * PRIME_STEP % pages;
        uint64_t line = (page + page / LINES) % LINES;
        void *volatile *word = (void *volatile *)(base + page * ABI_PAGE_BYTES + line * LINE_BYTES);

        *word = (void *)next;
        next = word;
    }
    return next;
}

INLINE void walk(void *volatile *word)
{
    while (word)
        word = *word;
}

static void flush_untimed(struct cpu *cpu)
{
    (void)cpu;
    if (param_flush)
        tlb_flush_space(tlb_other_form());
}

PAYLOAD(tlb_refill)
{
    struct mapping mapping;

    open_own_mapping(cpu, &mapping, 1);

    void *volatile *chain =
        link_pages(ABI_ARENA_BASE + 2 * boot->arena_page_bytes, param_working_set / ABI_PAGE_BYTES);
    while (sampling(cpu)) {
        mapping_break(&mapping);
        privileged(cpu, flush_untimed);
        mapping_make(&mapping);
        /* The walk can evict a stale translation, so the flush is proved first, and made again. */
        mapping_check(cpu, &mapping);
        privileged(cpu, flush_untimed);

        uint64_t start = timed_begin();
        walk(chain);
        uint64_t refilled = counter_read();
        walk(chain);
        uint64_t end = timed_end();

        record(cpu, start, refilled - start)->ticks[1] = end - refilled;
        mapping_check(cpu, &mapping);
    }
}

static struct mapping shared_mapping;
static uint64_t switches_made;

INLINE void flush_shared_mapping(void)
{
    if (param_flush)
        tlb_flush_pages(false, shared_mapping.address, shared_mapping.pages);
}

static void answer_shootdown(struct cpu *cpu, uint32_t token)
{
    (void)cpu;
    end_of_interrupt(token);
    flush_shared_mapping();
}

static void check_shared_mapping(struct cpu *cpu)
{
    spin_until(load_acquire(switches_made) == cpu->interrupts);
    mapping_check(cpu, &shared_mapping);
}

static void time_shootdown(struct cpu *cpu)
{
    uint64_t turn = switches_made + 1;
    uint64_t start = timed_begin();

    for (uint32_t rank = 0; rank < boot->targets; rank++)
        ipi_send(target(rank)->abi.position.hw_id);

    uint64_t sent = counter_read();
    flush_shared_mapping();
    wait_for_targets(turn);
    record_round_trip(cpu, start, sent, timed_end());
}

PAYLOAD(tlb_shootdown)
{
    if (cpu->abi.role == ROLE_TARGET) {
        cpu->on_interrupt = answer_shootdown;
        serve_interrupts(cpu, check_shared_mapping);
    }
    mapping_open(&shared_mapping, 0, param_pages);
    for (uint64_t turn = 1; sampling(cpu); turn++) {
        settle_targets();
        mapping_break(&shared_mapping);
        privileged(cpu, time_shootdown);
        mapping_make(&shared_mapping);
        store_release(switches_made, turn);
        for (uint32_t rank = 0; rank < boot->targets; rank++)
            spin_until(load_acquire(target(rank)->progress) > turn); /* it has checked */
    }
}
