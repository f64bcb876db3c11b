/*
 * A mapping is a range of arena pages that can be switched between two sets of frames.
 * Each frame holds its own number, so a load through the mapping shows which translation was used:
 * that is how every TLB probe proves that its flush flushed.
 *
 * A switch is mapping_break(), a flush, then mapping_make(): the order that arm64 demands. There, a
 * new entry beside an unflushed old one may raise a TLB conflict abort, even in the host. So with
 * the `flush` parameter off the entries stay broken: a load that hits the TLB is seen to be stale,
 * and one that misses it faults, which mapping_repair() answers.
 */
#pragma once

#include "guest/runtime.h"

struct mapping {
    uint64_t address;
    uint64_t pages;
    volatile uint64_t *entries;
    uint64_t first_entry; /* as the monitor built it */
    uint64_t first_frame; /* of the set now mapped: 0 or `pages` */
};

/* Takes 2 * pages of the arena, from page `first` on. */
void mapping_open(struct mapping *mapping, uint64_t first, uint64_t pages);
void mapping_break(const struct mapping *mapping);
void mapping_make(struct mapping *mapping);

/* For a translation fault: flushes, and makes entries that were left broken. False if none were. */
bool mapping_repair(const struct cpu *cpu, uint64_t address);

/* Loads through every page, counts stale translations, and leaves fresh ones in the TLB. */
void mapping_check(struct cpu *cpu, const struct mapping *mapping);

/*
 * Switches a one-page mapping with no flush, so that the TLB's translation is stale for as long as
 * it is kept. Not where TLB entries can conflict.
 */
void mapping_make_stale(struct mapping *mapping);
bool mapping_is_stale(const struct mapping *mapping);
