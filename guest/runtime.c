/* What runs beside a payload: the hand-over of its samples, and the interrupt handler. */
#include "guest/runtime.h"

/* Takes the page faults of the sample buffer now, so that no timed batch counts them. */
static void touch_samples(struct cpu *cpu)
{
    for (size_t i = 0; i < ABI_BATCH_SAMPLES; i += ABI_PAGE_BYTES / sizeof(struct abi_sample))
        cpu->abi.samples[i].start = 0;
}

bool sampling(struct cpu *cpu)
{
    bool first = !cpu->batch_end;

    if (first)
        touch_samples(cpu);
    if (first || cpu->abi.count >= cpu->abi.batch_samples || counter_read() >= cpu->batch_end) {
        call_monitor(cpu, CALL_BATCH_DONE);
        cpu->batch_end = cpu->abi.resumed_at + cpu->abi.batch_ticks;
    }
    return true;
}

void guest_interrupt(uint32_t token)
{
    uint64_t now = timed_end();
    struct cpu *cpu = this_cpu();

    if (cpu->on_interrupt)
        cpu->on_interrupt(cpu, token);
    else
        end_of_interrupt(token);
    count_event(cpu, COUNTER_INTERRUPTS, 1);
    cpu->interrupt_at = now;
    store_release(cpu->interrupts, cpu->interrupts + 1);
}
