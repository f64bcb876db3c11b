/* Raw samples and exit records: copied between batches, and handed over once the VM has stopped. */
#pragma once

#include "bench/measure/measurement.h"
#include "exitlab.h"

/* An array that grows. All zeroes is an empty one. */
struct buffer {
    void *items;
    size_t count, capacity;
};

/* Start from one that is zero but for the first three members. */
struct record {
    const struct exitlab_options *options;
    size_t result;      /* the index of its result */
    uint64_t opened_at; /* of the handle, on host_counter() */

    struct observer observer;
    struct buffer samples;   /* of double, in ns */
    size_t finished_samples; /* those of runs that ended */
    struct buffer exits;     /* of struct exitlab_exit, not yet handed over */
    bool timing;
    bool out_of_memory; /* samples or exits were lost */
};

/* Makes the measurement keep what the options ask for. The record must outlive it. */
int record_attach(struct record *record, struct measurement *measurement, struct error *error);

/* Hands the exits so far to the caller. No guest may be running. */
void record_deliver(struct record *record);
