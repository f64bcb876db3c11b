/* Waiting: for time to pass, for interrupts, and for other vCPUs. */
#include "guest/runtime.h"

uint64_t elapsed(struct cpu *cpu, uint64_t earlier, uint64_t later)
{
    if (later >= earlier)
        return later - earlier;
    count_event(cpu, COUNTER_CLOCK_REVERSALS, 1);
    return 0;
}

void delay(uint64_t ticks)
{
    uint64_t end = counter_read() + ticks;

    spin_until(counter_read() >= end);
}

/* Arrivals only ever grow, so each round of the barrier is the next multiple of the number of
 * vCPUs. */
void barrier_wait(void)
{
    static uint64_t arrivals;
    uint64_t everyone = boot->senders + boot->targets;
    uint64_t round = __atomic_fetch_add(&arrivals, 1, __ATOMIC_ACQ_REL) / everyone;

    spin_until(load_acquire(arrivals) >= (round + 1) * everyone);
}

void halt_until_interrupt(struct cpu *cpu, uint64_t seen)
{
    while (load_acquire(cpu->interrupts) == seen) {
        count_event(cpu, COUNTER_HALTS, 1);
        store_release(cpu->halting, seen + 1);
        halt();
    }
}

void wait_for_halt(const struct cpu *other)
{
    uint64_t handled = load_acquire(other->interrupts);

    spin_until(load_acquire(other->halting) > handled);
}

bool let_targets_idle(struct cpu *cpu, uint64_t ticks)
{
    uint64_t end = counter_read() + ticks;
    bool asks = boot->sleep_ticks && ticks > boot->sleep_ticks;

    if (asks)
        call_monitor(cpu, CALL_AWAIT_SLEEP);
    spin_until(counter_read() >= end);
    return asks;
}
