/* How finely the host's counter can time an operation. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/*
 * A counter may tick faster than it is updated: Armv8.6 fixes the rate at 1 GHz, but not the step.
 * Returns the ticks by which readings jump after standing still, or 0 if they never stand still.
 */
uint64_t counter_step(void);

/*
 * Some counters advance many ticks at a time, yet never read the same twice, because a read takes
 * as long as a step. The TSC of AMD's Zen, which moves every 10 ns, is one. Returns the ticks in
 * one such step, which need not be whole, or 1 for a fine counter.
 */
double counter_resolution(void);

/* The same, from the lengths of waits that differ by less than a step. */
double counter_resolution_of(const uint64_t *waits, size_t count);

/* The length of a step of either kind, or of a tick, with no VM to tell the rate. Takes 2 ms. */
double counter_step_ns(void);
