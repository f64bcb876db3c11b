/* The observer that merges, between batches, what the three clocks saw into one stream of events.
 */
#pragma once

#include "bench/trace/events.h"

/*
 * Adds a recorder to the measurement, which then owns it. Returns what the recorder could see, or
 * NULL if memory ran out.
 */
const struct coverage *recorder_attach(struct measurement *measurement, event_reader *read,
                                       void *context);
