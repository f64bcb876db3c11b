/* The monitor does the work, and writes its times into the sample. */
#include "guest/runtime.h"

PAYLOAD(vm_create)
{
    while (sampling(cpu)) {
        uint64_t start = timed_begin();

        call_monitor(cpu, CALL_PROBE);
        timed_end();
        record(cpu, start, cpu->abi.samples[cpu->abi.count].ticks[0]);
    }
}
