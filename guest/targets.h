/* Interrupting other vCPUs and waiting for them: shared by the IPI and shootdown payloads. */
#pragma once

#include "guest/runtime.h"

/*
 * A target's main loop: takes interrupts, spinning or halted as the `state` parameter says, and
 * runs `after` (unless NULL) once for each.
 */
_Noreturn void serve_interrupts(struct cpu *cpu, cpu_function *after);

/* Returns when every target is in its state, and has been for the `idle` parameter. */
void settle_targets(void);

/* Waits until every target has handled `count` interrupts. */
INLINE void wait_for_targets(uint64_t count)
{
    for (uint32_t rank = 0; rank < boot->targets; rank++)
        spin_until(load_acquire(target(rank)->interrupts) >= count);
}

/* Records a round trip, the sender's cost, and the one-way latency to the last target reached. */
void record_round_trip(struct cpu *cpu, uint64_t start, uint64_t sent, uint64_t end);

/* The whole of a payload whose sender interrupts all its targets with the statement `send`. */
#define SAMPLE_IPIS(cpu, send)                                \
    do {                                                      \
        if ((cpu)->abi.role == ROLE_TARGET)                   \
            serve_interrupts(cpu, NULL);                      \
        for (uint64_t turn = 1; sampling(cpu); turn++) {      \
            settle_targets();                                 \
            uint64_t start = timed_begin();                   \
            send;                                             \
            uint64_t sent = counter_read();                   \
            wait_for_targets(turn);                           \
            record_round_trip(cpu, start, sent, timed_end()); \
        }                                                     \
    } while (0)
