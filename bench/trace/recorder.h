/* The observer that turns what the three clocks saw of the timed samples into events. */
#pragma once

#include "bench/trace/events.h"

/*
 * Adds a recorder to the measurement, which then owns it. Returns what the recorder could see, or
 * NULL if memory ran out. Unless `untraced` is NULL, each run first takes a phase like the timed
 * one with nothing traced, and adds its samples there.
 */
const struct coverage *recorder_attach(struct measurement *measurement, event_reader *read,
                                       void *context, struct histogram *untraced);
