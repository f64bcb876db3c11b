/* Inter-processor interrupts. A target acknowledges through memory, as Linux's do. */
#include "guest/targets.h"

PAYLOAD(ipi_self)
{
    uint64_t hw_id = cpu->abi.position.hw_id;

    for (uint64_t turn = 1; sampling(cpu); turn++) {
        uint64_t start = timed_begin();

        ipi_send(hw_id);
        spin_until(load_acquire(cpu->interrupts) == turn);
        record(cpu, start, timed_end() - start)->ticks[1] = cpu->interrupt_at - start;
        count_event(cpu, COUNTER_IPIS_SENT, 1);
    }
}

PAYLOAD(ipi_running)
{
    uint64_t hw_id = target(0)->abi.position.hw_id;

    SAMPLE_IPIS(cpu, ipi_send(hw_id));
}

/* The same code: its row sets the targets' state. */
PAYLOAD(ipi_halted)
{
    payload_ipi_running(cpu);
}

PAYLOAD(ipi_broadcast)
{
    SAMPLE_IPIS(cpu, ipi_send_others());
}
