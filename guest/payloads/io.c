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
