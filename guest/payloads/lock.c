/* Contention between vCPUs. */
#include "guest/pv_lock.h"

/* A vCPU holds the token for lap N while its `progress` is N. */
INLINE void wait_for_token(const struct cpu *cpu, uint64_t lap)
{
    while (load_acquire(cpu->progress) != lap)
        spin_hint(&cpu->progress, lap);
}

static _Noreturn void keep_passing(struct cpu *cpu)
{
    uint32_t next_rank = cpu->abi.rank + 1;
    struct cpu *next = next_rank < boot->targets ? target(next_rank) : sender(0);

    for (uint64_t lap = 1;; lap++) {
        wait_for_token(cpu, lap);
        count_event(cpu, COUNTER_HANDOVERS, 1);
        store_release(next->progress, lap);
    }
}

PAYLOAD(lock_round_robin)
{
    struct cpu *next = target(0);

    if (cpu->abi.role == ROLE_TARGET)
        keep_passing(cpu);
    for (uint64_t lap = 1; sampling(cpu); lap++)
        TIME(cpu, {
            store_release(next->progress, lap);
            wait_for_token(cpu, lap);
        });
}

PARAMETER(lock);
PARAMETER(wait);
PARAMETER(hold);
PARAMETER(think);
PARAMETER(patience);
PARAMETER(stall);

static struct {
    _Alignas(ABI_CACHE_LINE) uint64_t next_ticket;
    uint64_t owner; /* the ticket being served; for test-and-set, the holder's `progress` or 0 */
    uint64_t sleepers;
} lock;

/* Only the lock protects it. The monitor checks that it equals the number of acquisitions. */
_Alignas(ABI_CACHE_LINE) volatile uint64_t lock_counter;

/* Each vCPU shows in `progress` the value of lock.owner that means "mine". */
static bool try_lock(const struct cpu *cpu)
{
    uint64_t owner = load_acquire(lock.owner);

    if (param_lock == LOCK_TICKET)
        return owner == cpu->progress;
    return !owner && __atomic_compare_exchange_n(&lock.owner, &owner, cpu->progress, false,
                                                 __ATOMIC_ACQUIRE, __ATOMIC_RELAXED);
}

static void yield_to_owner(struct cpu *cpu)
{
    uint64_t owner = load_acquire(lock.owner);

    for (uint32_t rank = 0; rank < boot->senders; rank++) {
        if (sender(rank) != cpu && load_acquire(sender(rank)->progress) == owner) {
            count_event(cpu, COUNTER_PV_CALLS, 1);
            pv_yield_to(sender(rank));
            return;
        }
    }
}

/* Announce, then look again: either this vCPU sees the release, or the releaser sees it. */
static void sleep_until_locked(struct cpu *cpu)
{
    store_release(cpu->halting, true);
    __atomic_fetch_add(&lock.sleepers, 1, __ATOMIC_SEQ_CST);
    while (!try_lock(cpu)) {
        count_event(cpu, COUNTER_HALTS, 1);
        pv_wait_for_kick();
    }
    __atomic_fetch_sub(&lock.sleepers, 1, __ATOMIC_SEQ_CST);
    store_release(cpu->halting, false);
}

/* Only the next in line can use a ticket lock; any sleeper can use the other kind. */
static void kick_successor(struct cpu *cpu)
{
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    for (uint32_t step = 1; step < boot->senders && load_acquire(lock.sleepers); step++) {
        const struct cpu *other = sender((cpu->abi.rank + step) % boot->senders);

        if (load_acquire(other->halting) &&
            (param_lock != LOCK_TICKET || load_acquire(other->progress) == cpu->progress + 1)) {
            count_event(cpu, COUNTER_PV_CALLS, 1);
            pv_kick(other);
            return;
        }
    }
}

static void acquire(struct cpu *cpu, uint64_t now)
{
    uint64_t give_up = now + param_patience;

    store_release(cpu->progress, param_lock == LOCK_TICKET
                                     ? __atomic_fetch_add(&lock.next_ticket, 1, __ATOMIC_RELAXED)
                                     : cpu->abi.rank + 1);
    while (param_lock != LOCK_NONE && !try_lock(cpu)) {
        if (param_wait != WAIT_BUSY)
            spin_hint(&lock.owner, param_lock == LOCK_TICKET ? cpu->progress : 0);
        if (param_wait < WAIT_YIELD || counter_read() < give_up)
            continue;
        if (param_wait == WAIT_KICK) {
            sleep_until_locked(cpu);
            return;
        }
        yield_to_owner(cpu);
        give_up = counter_read() + param_patience;
    }
}

static void release(struct cpu *cpu)
{
    store_release(lock.owner, param_lock == LOCK_TICKET ? cpu->progress + 1 : 0);
    if (param_wait == WAIT_KICK)
        kick_successor(cpu);
}

/* Busy for `hold`. A vCPU cannot see itself being preempted, only the gap in its counter. */
static void critical_section(struct cpu *cpu, uint64_t start)
{
    uint64_t seen = lock_counter, now = start;
    bool stalled = false;

    do {
        uint64_t before = now;

        now = counter_read();
        stalled |= now - before > param_stall;
    } while (now - start < param_hold);
    lock_counter = seen + 1;
    count_event(cpu, COUNTER_HANDOVERS, 1);
    count_event(cpu, COUNTER_HOLDER_STALLS, stalled);
}

PAYLOAD(lock_spin)
{
    while (sampling(cpu)) {
        uint64_t start = timed_begin();
        acquire(cpu, start);
        uint64_t locked = counter_read();
        critical_section(cpu, locked);
        release(cpu);
        uint64_t end = timed_end();

        record(cpu, start, end - start)->ticks[1] = locked - start;
        delay(param_think);
    }
}
