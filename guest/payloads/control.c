/* Payloads that measure the instrument, not the machine. */
#include "guest/runtime.h"

/* An empty region holds the time from one read of the counter to the next, so that is repeated. */
static void time_reads(struct cpu *cpu, uint64_t gaps)
{
    VARIANT("when repeated");

    uint64_t start = timed_begin();
    while (--gaps)
        counter_read();
    record(cpu, start, timed_end() - start);
}

PAYLOAD(control_empty)
{
    while (sampling(cpu)) {
        if (boot->repeat > 1)
            time_reads(cpu, boot->repeat);
        else
            TIME(cpu, __asm__ volatile(""));
    }
}

/* The same code: its row keeps it in kernel mode. */
PAYLOAD(control_kernel)
{
    payload_control_empty(cpu);
}

TIMED_PAYLOAD(control_token, {
    uint64_t lap = cpu->progress + 1;

    store_release(cpu->progress, lap);
    spin_until(load_acquire(cpu->progress) == lap);
})
