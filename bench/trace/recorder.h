/* The recorder's state, shared by recorder.c (its life) and window.c (its work). See events.h. */
#pragma once

#include "bench/measure/session.h"
#include "bench/trace/calibration.h"
#include "bench/trace/ring.h"

/* A ring holds some 50 events for each sample of a batch. */
#define BATCH_SAMPLES 128
#define RING_BYTES (512 * KIB)
#define ALL_RINGS_BYTES (32 * MIB)
#define HELD_RUNS (2 * EXIT_LOG_RECORDS)

/* What is kept for one member of the job. */
struct track {
    struct ring ring;
    struct offset_bounds offset;
    struct event switched_out;
    struct exit_record *runs; /* calls of KVM_RUN since the last window; if the member records */
    size_t run_count;
    uint64_t last_return;
    bool runs_lost;
};

struct recorder {
    struct observer observer;
    window_reader *read;
    void *context;
    struct coverage coverage;
    struct histogram *untraced;

    /* While a VM is being recorded. */
    struct session *session;
    struct tracepoints *tracepoints;
    struct track *tracks;
    struct anchor first, last; /* when every ring was open, and after the latest batch */
    struct event *events;      /* the window; the rings' and logs' sizes bound it */
    size_t count, capacity;
    struct error failure; /* its code is zero until something fails */
};

static inline uint32_t member_count(const struct session *session)
{
    return session->job->senders + session->job->targets;
}

/* In window.c: the observer's hooks on the vCPUs' threads, and the window after the last batch. */
void window_on_exits(void *context, struct session *session, const struct vcpu *vcpu);
void window_on_batch(void *context, struct session *session, const struct vcpu *vcpu, size_t count);
void window_flush(struct recorder *recorder);
