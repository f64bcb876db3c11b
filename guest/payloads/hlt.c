/* Halting, and how long it takes to wake again. */
#include "guest/runtime.h"

PARAMETER(idle);

PAYLOAD(hlt_timer)
{
    interrupts_disable();
    for (uint64_t seen = 0; sampling(cpu); seen++) {
        uint64_t deadline = timed_begin() + param_idle;

        timer_arm(deadline);
        halt_until_interrupt(cpu, seen);
        record(cpu, deadline, elapsed(cpu, deadline, cpu->interrupt_at));
        count_event(cpu, COUNTER_TIMER_WRITES, 1);
    }
}

/* Stamps the wake-up before it sends, and publishes the stamp after: off the timed path. */
static _Noreturn void keep_waking(struct cpu *cpu)
{
    const struct cpu *sleeper = target(0);
    uint64_t hw_id = sleeper->abi.position.hw_id;

    for (uint64_t turn = 1;; turn++) {
        spin_until(load_acquire(sleeper->halting) == turn);
        delay(param_idle);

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
        record(cpu, sent_at, elapsed(cpu, sent_at, cpu->interrupt_at));
    }
}
