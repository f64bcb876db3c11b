/*
 * A TLB shootdown whose targets may not be running. bench/measure/vcpu_state.c is the host's half.
 *
 * Shootdowns are numbered, and each target notes the last generation that a flush of its own has
 * covered. So a lost flush shows even on a host that happens to empty the TLB at every exit.
 */
#include "guest/mapping.h"

PARAMETER(strategy);
PARAMETER(away);
PARAMETER(gap);
PARAMETER(patience);
PARAMETER(race);
PARAMETER(flaw);

/* A target's generations. It lives on the target's stack; `progress` points to it. */
struct generations {
    uint64_t answered; /* flushed for an IPI */
    uint64_t on_entry; /* flushed on the monitor's order */
    uint64_t checked;
    _Alignas(ABI_CACHE_LINE) uint64_t deferred; /* the sender left it to the host */
};

static struct mapping mapping;
static uint64_t generation; /* of the shootdown that has begun */
static uint64_t completed;  /* of the last whose new translation is in place */

static struct generations *generations_of(const struct cpu *cpu)
{
    return (struct generations *)load_acquire(cpu->progress);
}

static void flush_mapping(struct cpu *cpu)
{
    (void)cpu;
    tlb_flush_pages(false, mapping.address, mapping.pages);
}

/* The target. */

static void answer_ipi(struct cpu *cpu, uint32_t token)
{
    end_of_interrupt(token);

    uint64_t current = load_acquire(generation);
    flush_mapping(cpu);
    store_release(generations_of(cpu)->answered, current);
}

/*
 * The model of a flush on entry. No ioctl flushes a guest's TLB, so the monitor leaves an order,
 * which is carried out before the mapping is next used. It counts only for the generation that the
 * monitor saw on entry, so being late cannot hide a lost flush.
 */
static void flush_if_ordered(struct cpu *cpu, struct generations *covered)
{
    uint64_t ordered = load_acquire(cpu->abi.state.flush_ordered);

    if (ordered == covered->on_entry)
        return;
    privileged(cpu, flush_mapping);
    covered->on_entry = ordered;
    count_event(cpu, COUNTER_ENTRY_FLUSHES, 1);
}

/* KVM takes the request out of its record as it flushes. */
static bool flushed_by_kvm(const struct cpu *cpu, const struct generations *covered, uint64_t turn)
{
    return param_strategy == STRATEGY_UPSTREAM && covered->deferred == turn &&
           !(load_acquire(cpu->abi.steal_time.preempted) & ABI_STEAL_FLUSH_TLB);
}

static void check(struct cpu *cpu, struct generations *covered, uint64_t turn)
{
    flush_if_ordered(cpu, covered);
    if (load_acquire(covered->answered) < turn && covered->on_entry < turn &&
        !flushed_by_kvm(cpu, covered, turn))
        count_event(cpu, COUNTER_LOST_FLUSHES, 1);
    mapping_check(cpu, &mapping);
    store_release(covered->checked, turn);
}

static _Noreturn void run_target(struct cpu *cpu)
{
    struct generations covered = {0};

    cpu->on_interrupt = answer_ipi;
    store_release(cpu->progress, (uint64_t)&covered);
    for (;;) {
        uint64_t turn = load_acquire(completed);

        if (load_acquire(cpu->abi.state.presence) == VCPU_DISMISSED) {
            mmio_write(ABI_MMIO_NULL, 0); /* any exit lets the monitor deschedule us */
            store_release(cpu->abi.state.presence, VCPU_PRESENT);
        }
        if (turn > covered.checked)
            check(cpu, &covered, turn);
    }
}

/* The sender decides when the monitor takes a target off its CPU. */

static void dismiss(struct cpu *other)
{
    store_release(other->abi.state.presence, VCPU_DISMISSED);
}

static void wait_until_gone(const struct cpu *other)
{
    spin_until(load_acquire(other->abi.state.presence) != VCPU_DISMISSED);
}

static void force_exit(struct cpu *other)
{
    dismiss(other);
    wait_until_gone(other);
}

static void force_entry(struct cpu *other)
{
    if (load_acquire(other->abi.state.presence) == VCPU_ABSENT)
        store_release(other->abi.state.presence, VCPU_RECALLED);
    spin_until(load_acquire(other->abi.state.presence) == VCPU_PRESENT);
}

static void hold_targets(bool held)
{
    for (uint32_t rank = 0; param_away && rank < boot->targets; rank++)
        store_release(target(rank)->abi.state.held, held);
}

static void deschedule_targets(uint64_t turn)
{
    const uint64_t scatter = 0x9e3779b97f4a7c15; /* 2^64 over the golden ratio */

    delay((uint64_t)((__uint128_t)(turn * scatter) * param_gap >> 64));
    if (!param_away || param_race == RACE_LEAVES_BEFORE_IPI)
        return;
    hold_targets(true);
    for (uint32_t rank = 0; rank < boot->targets; rank++)
        dismiss(target(rank));
    for (uint32_t rank = 0; rank < boot->targets; rank++)
        wait_until_gone(target(rank));
}

/* A forced race may leave the flag set. The next one must not profit from that. */
static void end_race(struct cpu *other)
{
    force_entry(other);
    store_release(other->abi.state.flush_on_enter, false);
}

/* The strategies. Each of the two returns true if the host will flush, so no IPI is needed. */

/* The protocol of the 2012 patch "KVM: Add paravirt kvm_flush_tlb_others". */
static bool defer_with_flag(struct cpu *other)
{
    struct abi_vcpu_state *state = &other->abi.state;

    if (__atomic_load_n(&state->running, __ATOMIC_SEQ_CST)) {
        if (param_race == RACE_LEAVES_BEFORE_IPI)
            force_exit(other);
        return false;
    }
    if (param_race == RACE_ENTERS_BEFORE_FLAG || param_race == RACE_ENTERS_AND_LEAVES)
        force_entry(other);
    store_release(state->generation, generation);
    __atomic_store_n(&state->flush_on_enter, true, __ATOMIC_SEQ_CST);
    if (param_race == RACE_ENTERS_AFTER_FLAG)
        force_entry(other);
    if (param_race == RACE_ENTERS_AND_LEAVES)
        force_exit(other);
    return param_flaw == FLAW_NO_RECHECK || !__atomic_load_n(&state->running, __ATOMIC_SEQ_CST);
}

/* State and request share a byte, so one atomic step replaces the flag's three. */
static bool defer_as_upstream(struct cpu *other)
{
    uint8_t *preempted = &other->abi.steal_time.preempted;
    uint8_t seen = __atomic_load_n(preempted, __ATOMIC_RELAXED);

    return seen & ABI_STEAL_PREEMPTED &&
           __atomic_compare_exchange_n(preempted, &seen, seen | ABI_STEAL_FLUSH_TLB, false,
                                       __ATOMIC_SEQ_CST, __ATOMIC_RELAXED);
}

static bool is_settled(const struct cpu *other)
{
    const struct generations *covered = generations_of(other);

    return covered->deferred == generation || load_acquire(covered->answered) == generation;
}

static void reach_targets(struct cpu *cpu, bool first_pass)
{
    for (uint32_t rank = 0; rank < boot->targets; rank++) {
        struct cpu *other = target(rank);

        if (!first_pass && is_settled(other))
            continue;
        if ((param_strategy == STRATEGY_FLUSH_ON_ENTER && defer_with_flag(other)) ||
            (param_strategy == STRATEGY_UPSTREAM && defer_as_upstream(other))) {
            generations_of(other)->deferred = generation;
            count_event(cpu, COUNTER_FLUSHES_DEFERRED, 1);
            count_event(cpu, COUNTER_IPIS_AVOIDED, first_pass);
        } else {
            ipi_send(other->abi.position.hw_id);
            count_event(cpu, COUNTER_IPIS_SENT, 1);
        }
    }
}

/* Only the flush-on-enter protocol gives up after a while, to look at its targets again. */
static bool wait_for_answers(void)
{
    uint64_t end = counter_read() + param_patience;

    for (uint32_t rank = 0; rank < boot->targets; rank++)
        while (!is_settled(target(rank)))
            if (param_strategy == STRATEGY_FLUSH_ON_ENTER && counter_read() >= end)
                return false;
    return true;
}

static void time_shootdown(struct cpu *cpu)
{
    hold_targets(false);

    uint64_t start = timed_begin();
    /* A full barrier: the page table must have changed before any target's state is read. */
    __atomic_fetch_add(&generation, 1, __ATOMIC_SEQ_CST);
    reach_targets(cpu, true);
    flush_mapping(cpu);
    while (!wait_for_answers()) {
        count_event(cpu, COUNTER_RETRIES, 1);
        reach_targets(cpu, false);
    }
    record(cpu, start, timed_end() - start);
}

PAYLOAD(flush_shootdown)
{
    if (cpu->abi.role == ROLE_TARGET)
        run_target(cpu);
    mapping_open(&mapping, 0, 1);
    for (uint32_t rank = 0; rank < boot->targets; rank++)
        spin_until(generations_of(target(rank)));
    for (uint64_t turn = 1; sampling(cpu); turn++) {
        deschedule_targets(turn);
        mapping_break(&mapping);
        privileged(cpu, time_shootdown);
        mapping_make(&mapping);
        store_release(completed, turn);
        for (uint32_t rank = 0; rank < boot->targets; rank++) {
            if (param_race != RACE_NONE)
                end_race(target(rank));
            spin_until(load_acquire(generations_of(target(rank))->checked) == turn);
        }
    }
}
