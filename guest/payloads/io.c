/* A driver with one request in flight. */
#include "guest/runtime.h"

PARAMETER(state);

PAYLOAD(io_roundtrip)
{
    bool halts = param_state == TARGET_HALTED;

    if (halts)
        interrupts_disable();
    for (uint64_t seen = 0; sampling(cpu); seen++) {
        uint64_t start = timed_begin();

        mmio_write(ABI_MMIO_REQUEST, 1);
        uint64_t rung = counter_read();
        if (halts)
            halt_until_interrupt(cpu, seen);
        spin_until(load_acquire(cpu->interrupts) > seen);
        record(cpu, start, timed_end() - start)->ticks[1] = rung - start;
    }
}

/* For the monitor's clock: with worker=sync, from one request to the next is a round trip. */
PAYLOAD(io_roundtrip_bare)
{
    bool halts = param_state == TARGET_HALTED;

    if (halts)
        interrupts_disable();
    for (uint64_t seen = 0;; seen++) {
        mmio_write(ABI_MMIO_REQUEST, 1);
        if (halts)
            halt_until_interrupt(cpu, seen);
        spin_until(load_acquire(cpu->interrupts) > seen);
    }
}
