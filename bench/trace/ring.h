/* A perf ring that follows one thread: its context switches, and KVM's tracepoints. */
#pragma once

#include <linux/perf_event.h>
#include <time.h>

#include "bench/trace/tracepoints.h"

#define RING_CLOCK CLOCK_MONOTONIC_RAW /* never slewed, so linear in the host's counter */
#define RING_TRACEPOINTS 8
#define RING_RECORD_BYTES 256 /* more than any record of ours */

/* All zeroes is a closed ring, which is always empty. */
struct ring {
    int fds[1 + RING_TRACEPOINTS]; /* the first owns the buffer, and reports the switches */
    size_t fd_count;
    struct perf_event_mmap_page *control;
    size_t mapped_bytes;
    uint64_t head;
    uint64_t hits_read, reported_lost;
};

/* A PERF_RECORD_SAMPLE or PERF_RECORD_SWITCH, as the kernel lays it out for our events. */
struct ring_record {
    struct perf_event_header header;
    uint64_t ns;
    union {
        uint32_t cpu;
        uint64_t lost; /* in a PERF_RECORD_LOST */
    };
    uint32_t raw_bytes; /* a switch ends before this */
    unsigned char raw[RING_RECORD_BYTES];
};

/*
 * Opens it, switched off, with at most `pages` pages, a power of two. With no `ids` of tracepoints
 * there are only switches, which take less privilege. Close the ring after a failure too.
 */
int ring_open(struct ring *ring, pid_t thread, const uint64_t *ids, size_t count, size_t pages,
              struct error *error);
/* Its events are one group, so they all start and stop at the same instant. */
void ring_switch(const struct ring *ring, bool on);
void ring_close(struct ring *ring);

/* Lets ring_next() see what has been written by now. False if the ring has run full. */
bool ring_refresh(struct ring *ring);
bool ring_next(struct ring *ring, struct ring_record *record);

/* With the thread out of KVM: drops what is unread, and counts the records that never fitted. */
uint64_t ring_finish(struct ring *ring);
