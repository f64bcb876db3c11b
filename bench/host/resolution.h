/*
 * Some counters advance many ticks at a time, yet never read the same twice, because a read takes
 * as long as a step. The TSC of AMD's Zen, which moves every 10 ns, is one.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* The ticks in one step of this host's counter, which need not be whole; 1 for a fine counter. */
double counter_resolution(void);

/* The same, from the lengths of waits that differ by less than a step. */
double counter_resolution_of(const uint64_t *waits, size_t count);
