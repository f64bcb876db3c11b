/* Halting, and how long it takes to wake again. */
#include "guest/runtime.h"

PARAMETER(idle);
PARAMETER(idle_count); /* if not zero, the arena holds that many idle times, to be taken in turn */

static uint64_t idle_ticks(uint64_t turn)
{
    return param_idle_count ? ((const uint64_t *)ABI_ARENA_BASE)[turn % param_idle_count]
                            : param_idle;
}

PAYLOAD(hlt_timer)
{
    interrupts_disable();
    for (uint64_t seen = 0; sampling(cpu); seen++) {
        uint64_t idle = idle_ticks(seen);
        uint64_t halted_at = timed_begin(), deadline = halted_at + idle;

        timer_arm(deadline);
        halt_until_interrupt(cpu, seen);
        record(cpu, deadline, elapsed(cpu, deadline, cpu->interrupt_at))->ticks[1] =
            cpu->interrupt_at - halted_at;
        count_event(cpu, COUNTER_TIMER_WRITES, 1);
    }
}

/* Stamps the wake-up before it sends, and publishes the stamp after: off the timed path. */
static _Noreturn void keep_waking(struct cpu *cpu)
{
    const struct cpu *sleeper = target(0);
    uint64_t hw_id = sleeper->abi.position.hw_id;

    for (uint64_t turn = 1;; turn++) {
        uint64_t idle = idle_ticks(turn - 1);

        spin_until(load_acquire(sleeper->halting) == turn);
        count_event(cpu, COUNTER_WAKER_CALLS, let_targets_idle(cpu, idle));

        uint64_t sent_at = timed_begin();
        ipi_send(hw_id);
        count_event(cpu, COUNTER_IPIS_SENT, 1);
        store_release(cpu->progress, sent_at);
    }
}

PAYLOAD(hlt_wake)
{
    const struct cpu *waker = sender(0);
    uint64_t sent_at = 0;

    if (cpu == waker)
        keep_waking(cpu);
    interrupts_disable();
    for (uint64_t seen = 0; sampling(cpu); seen++) {
        uint64_t previous = sent_at;
        uint64_t halted_at = counter_read();

        halt_until_interrupt(cpu, seen);
        interrupts_enable();
        spin_until((sent_at = load_acquire(waker->progress)) != previous);
        interrupts_disable();
        elapsed(cpu, halted_at, sent_at); /* the waker's clock can also be behind */
        record(cpu, sent_at, elapsed(cpu, sent_at, cpu->interrupt_at))->ticks[1] =
            cpu->interrupt_at - halted_at;
    }
}

/* What wakes the polling vCPU is the store of the timestamp itself. */
static _Noreturn void keep_storing(struct cpu *cpu)
{
    for (uint64_t turn = 1;; turn++) {
        uint64_t idle = idle_ticks(turn - 1);

        spin_until(load_acquire(target(0)->halting) == turn);
        delay(idle);
        store_release(cpu->progress, timed_begin());
    }
}

PAYLOAD(hlt_poll)
{
    const struct cpu *waker = sender(0);
    uint64_t sent_at = 0;

    if (cpu == waker)
        keep_storing(cpu);
    for (uint64_t turn = 1; sampling(cpu); turn++) {
        uint64_t previous = sent_at;
        uint64_t idle_at = counter_read();

        store_release(cpu->halting, turn);
        spin_until((sent_at = load_acquire(waker->progress)) != previous);

        uint64_t seen_at = timed_end();
        elapsed(cpu, idle_at, sent_at);
        record(cpu, sent_at, elapsed(cpu, sent_at, seen_at))->ticks[1] = seen_at - idle_at;
        count_event(cpu, COUNTER_HANDOVERS, 1);
    }
}
