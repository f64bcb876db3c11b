/*
 * What it costs to invalidate a translation on every vCPU, for the senders and for a bystander
 * that never used it; and what it costs to know that one vCPU would have been enough.
 */
#include "guest/mapping.h"

PARAMETER(form);
PARAMETER(laps);
PARAMETER(ration);
PARAMETER(tracking);

/* The senders, and the bystander's answer to them. */

/* It lives on the sender's stack; `progress` points to it. */
struct sending {
    struct mapping mapping;
    uint64_t asked;
    _Alignas(ABI_CACHE_LINE) uint64_t rounds;
    uint64_t ready_for; /* the step of the bystander that it waits for */
    _Alignas(ABI_CACHE_LINE) uint64_t answered;
};

static struct sending *sending_of(const struct cpu *cpu)
{
    return (struct sending *)load_acquire(cpu->progress);
}

/* IPIs from several senders may merge into one, so each interrupt serves them all. */
static void answer_senders(struct cpu *cpu, uint32_t token)
{
    (void)cpu;
    end_of_interrupt(token);
    for (uint32_t rank = 0; rank < boot->senders; rank++) {
        struct sending *sending = sending_of(sender(rank));
        uint64_t asked = load_acquire(sending->asked);

        if (asked == sending->answered)
            continue;
        tlb_flush_pages(false, sending->mapping.address, 1);
        store_release(sending->answered, asked);
    }
}

INLINE void shoot_down(struct cpu *cpu, struct sending *sending)
{
    store_release(sending->asked, sending->asked + 1);
    ipi_send(target(0)->abi.position.hw_id);
    tlb_flush_pages(false, sending->mapping.address, 1);
    count_event(cpu, COUNTER_IPIS_SENT, 1);
    spin_until(load_acquire(sending->answered) == sending->asked);
}

static void time_invalidation(struct cpu *cpu)
{
    struct sending *sending = sending_of(cpu);
    uint64_t address = sending->mapping.address;

    if (param_form == FORM_LOCAL)
        TIME_VARIANT(cpu, "with form=local", tlb_flush_pages(false, address, 1));
    else if (param_form == FORM_BROADCAST)
        TIME_VARIANT(cpu, "with form=broadcast", tlb_flush_pages(true, address, 1));
    else if (param_form == FORM_IPI)
        TIME(cpu, shoot_down(cpu, sending));
}

static void invalidate(struct cpu *cpu, struct sending *sending)
{
    mapping_break(&sending->mapping);
    privileged(cpu, time_invalidation);
    mapping_make(&sending->mapping);
    mapping_check(cpu, &sending->mapping);
    store_release(sending->rounds, sending->rounds + 1);
}

/* The bystander's pages come first in the arena, then each sender's mapping. */
static void join_as_sender(struct cpu *cpu, struct sending *sending)
{
    mapping_open(&sending->mapping, ABI_BYSTANDER_PAGES + ABI_SENDER_PAGES(1) * cpu->abi.rank, 1);
    store_release(cpu->progress, (uint64_t)sending);
    barrier_wait();
}

static void join_as_bystander(struct cpu *cpu)
{
    cpu->on_interrupt = answer_senders;
    barrier_wait();
}

/* One load in each page, each on another cache set: quick for as long as the TLB holds them. */
INLINE void walk_pages(void)
{
    for (uint64_t page = 0; page < ABI_BYSTANDER_PAGES; page++)
        (void)*(volatile uint64_t *)(ABI_ARENA_BASE + page * ABI_PAGE_BYTES +
                                     page * ABI_CACHE_LINE % ABI_PAGE_BYTES);
}

PAYLOAD(tlbi_send)
{
    struct sending sending = {0};

    if (cpu->abi.role == ROLE_TARGET)
        for (join_as_bystander(cpu);;)
            walk_pages();
    join_as_sender(cpu, &sending);
    while (sampling(cpu))
        invalidate(cpu, &sending);
}

/*
 * The bystander's step is odd while it gets ready, and even during a walk. Senders flush only in a
 * walk, and only their ration, since enough of them could keep it in its handler for ever. One that
 * misses a walk, as on a shared host CPU, flushes once after it, so that a flush is checked.
 */
static _Alignas(ABI_CACHE_LINE) uint64_t step = 1;

/* With no form of flush the senders only spin: the same busy CPUs, as a baseline. */
static _Noreturn void keep_sending(struct cpu *cpu)
{
    struct sending sending = {0};

    join_as_sender(cpu, &sending);
    while (param_form == FORM_NONE)
        continue;
    for (;;) {
        uint64_t walk, sent = 0;

        spin_until((walk = load_acquire(step) + 1) % 2 == 0);
        store_release(sending.ready_for, walk);
        spin_until(load_acquire(step) >= walk);
        do {
            invalidate(cpu, &sending);
            cpu->abi.count = 0; /* only the bystander's samples are wanted */
        } while (++sent < param_ration && load_acquire(step) == walk);
    }
}

static uint64_t rounds_so_far(void)
{
    uint64_t rounds = 0;

    for (uint32_t rank = 0; rank < boot->senders; rank++)
        rounds += load_acquire(sending_of(sender(rank))->rounds);
    return rounds;
}

PAYLOAD(tlbi_bystander)
{
    if (cpu->abi.role == ROLE_SENDER)
        keep_sending(cpu);
    join_as_bystander(cpu);
    while (sampling(cpu)) {
        uint64_t walk = step + 1;

        for (uint32_t rank = 0; param_form != FORM_NONE && rank < boot->senders; rank++)
            spin_until(load_acquire(sending_of(sender(rank))->ready_for) == walk);

        uint64_t before = rounds_so_far(), start = timed_begin();
        store_release(step, walk);
        for (uint64_t lap = 0; lap < param_laps; lap++)
            walk_pages();
        store_release(step, walk + 1);

        /* Counted before the second timestamp, so that no later flush can pass as proof. */
        uint64_t met = rounds_so_far() - before;

        record(cpu, start, timed_end() - start);
        count_event(cpu, COUNTER_FLUSHES_MET, met);
        /* On a shared host CPU, this gives the senders their turn. */
        spin_until(param_form == FORM_NONE || rounds_so_far() > before);
    }
}

/* Task switches between two address spaces, which map the arena's first page differently. */

#define TABLE_LEVELS 4
#define LEVEL_BITS 9
#define TABLE_ENTRIES (1U << LEVEL_BITS)
#define ENTRY_ADDRESS 0x0000fffffffff000ULL /* on both architectures */
#define FIRST_WORD(page) (*(volatile uint64_t *)(ABI_ARENA_BASE + (page)*ABI_PAGE_BYTES))

struct space {
    _Alignas(ABI_CACHE_LINE) uint64_t root;
    uint64_t tag;    /* also what its first page holds */
    uint64_t live;   /* on how many CPUs; while it is 1, a flush may stay local */
    bool owes_flush; /* this CPU was left out of such a flush, or has never run the space */
};

/* Copies the tables that lead to the arena's first page, and points that at the second frame. */
static uint64_t clone_tables(uint64_t root)
{
    static _Alignas(ABI_PAGE_BYTES) uint64_t copies[TABLE_LEVELS][TABLE_ENTRIES];
    const uint64_t *table = (const uint64_t *)root;

    for (int level = TABLE_LEVELS - 1; level >= 0; level--) {
        uint64_t index = (ABI_ARENA_BASE / ABI_PAGE_BYTES >> LEVEL_BITS * level) % TABLE_ENTRIES;
        uint64_t below = table[index] & ENTRY_ADDRESS;

        /* Nothing that we use lies above the arena's start. */
        memcpy(copies[level], table, index * sizeof(*table));
        copies[level][index] =
            table[index] - below + (level ? (uint64_t)copies[level - 1] : below + ABI_PAGE_BYTES);
        table = (const uint64_t *)below;
    }
    page_tables_publish();
    return (uint64_t)copies[TABLE_LEVELS - 1];
}

/* Returns whether the new task's first load, which is part of the cost, saw its own memory. */
INLINE bool switch_task(bool tracking, struct space **from, struct space **to)
{
    struct space *previous = *from, *next = *to;

    if (tracking)
        __atomic_fetch_add(&next->live, 1, __ATOMIC_SEQ_CST);
    space_enter(next->root, next->tag);
    if (tracking) {
        if (load_acquire(next->owes_flush)) {
            next->owes_flush = false;
            tlb_flush_all(false);
        }
        __atomic_fetch_sub(&previous->live, 1, __ATOMIC_SEQ_CST);
    }
    *from = next;
    *to = previous;
    return FIRST_WORD(0) == next->tag;
}

PAYLOAD(tlbi_switch)
{
    arch_prepare_tlb(cpu);

    struct space first = {space_current_root(), .tag = 1, .live = 1};
    struct space second = {clone_tables(first.root), .tag = 2, .owes_flush = true};
    struct space *current = &first, *other = &second;

    FIRST_WORD(0) = first.tag;
    FIRST_WORD(1) = second.tag;
    while (sampling(cpu)) {
        uint64_t wrong = 0;

        if (param_tracking) {
            TIME(cpu, wrong += !switch_task(true, &current, &other));
            guest_assert(current->live == 1 && other->live == 0, current->live);
        } else {
            TIME_VARIANT(cpu, "with tracking=off", wrong += !switch_task(false, &current, &other));
        }
        count_event(cpu, COUNTER_TRANSLATIONS_CHECKED, boot->repeat);
        count_event(cpu, COUNTER_STALE_TRANSLATIONS, wrong);
    }
}
