/* Between two batches: merges the three clocks' records into one stream of events. */
#pragma once

#include "bench/measure/sampling.h"
#include "bench/trace/calibration.h"
#include "bench/trace/ring.h"

/* A ring holds some 50 events for each sample of a batch. */
#define BATCH_SAMPLES 128
#define RING_BYTES (512 * KIB)
#define ALL_RINGS_BYTES (32 * MIB)
#define HELD_RUNS (2 * EXIT_LOG_RECORDS)

/* What is kept for one vCPU that takes part. */
struct track {
    struct ring ring;
    struct offset_bounds offset;
    struct event switched_out;
    struct exit_record *runs; /* calls of KVM_RUN since the last batch; if it records */
    size_t run_count;
    uint64_t last_return;
    bool runs_lost;
};

struct recorder {
    struct observer observer;
    event_reader *read;
    void *context;
    struct coverage coverage;
    struct histogram *untraced;
    struct tracepoints tracepoints;

    /* While a VM is being recorded. */
    struct run *run;
    struct track *tracks;
    struct anchor first, last; /* when every ring was open, and after the latest batch */
    struct event *events;      /* the batch; the rings' and logs' sizes bound it */
    size_t count, capacity;
    struct error failure; /* its code is zero until something fails */
};

/* An observer's hooks on the vCPUs' threads, with the recorder as their context. */
void merge_exits(void *context, struct run *run, const struct vcpu *vcpu);
void merge_batch(void *context, struct run *run, const struct vcpu *vcpu, size_t count);

/* After the last batch. */
void merge_rest(struct recorder *recorder);
