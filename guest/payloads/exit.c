/* Exits that every architecture has. */
#include "guest/runtime.h"

PARAMETER(pages);
PARAMETER(host_page);

PAYLOAD(exit_mmio)
{
    guest_assert(mmio_read(ABI_MMIO_NULL) == ABI_NULL_VALUE, 0);
    while (sampling(cpu))
        TIME(cpu, mmio_write(ABI_MMIO_NULL, 0));
}

BARE_PAYLOAD(exit_mmio, mmio_write(ABI_MMIO_NULL, 0))

/* A batch touches each page once; the monitor takes the pages away again after every batch. */
PAYLOAD(exit_first_touch)
{
    /* A huge page holds as many pages as a page holds entries. */
    uint64_t page_bytes =
        boot->host_page_bytes * (param_host_page ? boot->host_page_bytes / sizeof(uint64_t) : 1);
    uint64_t first = ABI_ARENA_BASE + cpu->abi.rank * param_pages * page_bytes;

    while (sampling(cpu)) {
        volatile uint64_t *word = (volatile uint64_t *)(first + cpu->abi.count * page_bytes);

        TIME(cpu, *word = 1);
    }
}

static void time_end_of_interrupt(struct cpu *cpu, uint32_t token)
{
    TIME(cpu, end_of_interrupt(token));
}

PAYLOAD(exit_eoi)
{
    cpu->on_interrupt = time_end_of_interrupt;
    for (uint64_t turn = 1; sampling(cpu); turn++) {
        ipi_send(cpu->abi.position.hw_id);
        count_event(cpu, COUNTER_IPIS_SENT, 1);
        count_event(cpu, COUNTER_SETUP_IPIS, 1);
        spin_until(load_acquire(cpu->interrupts) == turn);
    }
}
