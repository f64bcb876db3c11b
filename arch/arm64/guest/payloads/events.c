/* Waiting without a halt: for a timer, and in WFE for another vCPU's store. */
#include "guest/runtime.h"

PARAMETER(ahead);
PARAMETER(idle);

PAYLOAD(ipi_timer_lateness)
{
    for (uint64_t turn = 1; sampling(cpu); turn++) {
        uint64_t deadline = timed_begin() + param_ahead;

        timer_arm(deadline);
        spin_until(load_acquire(cpu->interrupts) == turn);
        record(cpu, deadline, elapsed(cpu, deadline, cpu->interrupt_at));
        count_event(cpu, COUNTER_TIMER_WRITES, 1);
    }
}

/* The store that wakes the waiter is the time at which it was made. */
static _Noreturn void keep_storing(struct cpu *cpu)
{
    for (uint64_t turn = 1;; turn++) {
        spin_until(load_acquire(target(0)->halting) == turn);
        delay(param_idle);
        store_release(cpu->progress, timed_begin());
    }
}

PAYLOAD(hlt_wfe)
{
    const uint64_t *stamp = &sender(0)->progress;
    uint64_t stored_at = 0;

    if (cpu == sender(0))
        keep_storing(cpu);
    for (uint64_t turn = 1; sampling(cpu); turn++) {
        uint64_t previous = stored_at, waits = 0;

        store_release(cpu->halting, turn);
        for (; (stored_at = load_and_watch(stamp)) == previous; waits++)
            wfe();
        record(cpu, stored_at, elapsed(cpu, stored_at, timed_end()));
        count_event(cpu, COUNTER_HALTS, waits);
    }
}
