#include "guest/targets.h"

PARAMETER(state);
PARAMETER(idle);

static void halt_once(struct cpu *cpu)
{
    interrupts_disable();
    halt_until_interrupt(cpu, cpu->progress - 1);
    interrupts_enable();
}

/* `progress` is the number of the interrupt that the target is now ready for, counted from 1. */
void serve_interrupts(struct cpu *cpu, cpu_function *after)
{
    for (uint64_t served = 0;; served++) {
        store_release(cpu->progress, served + 1);
        if (param_state == TARGET_HALTED)
            privileged(cpu, halt_once);
        else
            spin_until(load_acquire(cpu->interrupts) > served);
        if (after)
            after(cpu);
    }
}

void settle_targets(void)
{
    for (uint32_t rank = 0; rank < boot->targets; rank++) {
        const struct cpu *other = target(rank);

        spin_until(load_acquire(other->progress) > load_acquire(other->interrupts));
        if (param_state == TARGET_HALTED)
            wait_for_halt(other);
    }
    if (param_state == TARGET_HALTED)
        let_targets_idle(this_cpu(), param_idle);
}

void record_round_trip(struct cpu *cpu, uint64_t start, uint64_t sent, uint64_t end)
{
    struct abi_sample *sample = record(cpu, start, end - start);

    sample->ticks[1] = sent - start;
    sample->ticks[2] = 0;
    for (uint32_t rank = 0; rank < boot->targets; rank++) {
        uint64_t arrival = target(rank)->interrupt_at;
        uint64_t one_way = elapsed(cpu, start, arrival);

        elapsed(cpu, arrival, end); /* a target's clock can also be ahead */
        if (one_way > sample->ticks[2])
            sample->ticks[2] = one_way;
    }
    count_event(cpu, COUNTER_IPIS_SENT, boot->targets);
}
