/*
 * Between two batches, on the thread of a recording vCPU: taking its samples, and sizing the next
 * batch. Every kind of guest uses these. Unless a run is observed, vCPUs share no lock here.
 */
#pragma once

#include "bench/measure/run.h"

/* With the monitor's clock, N samples are the gaps between N + 1 exits. */
#define EXIT_LOG_RECORDS (ABI_BATCH_SAMPLES + 1)

/* A batch ends at whichever it reaches first. No samples: the vCPU's share of the phase is done. */
struct batch {
    uint64_t samples, ns;
};

/* `role` is an index of job->roles. */
struct batch sampling_next_batch(const struct run *run, uint32_t role);

/* Checks samples that a guest wrote, and adds them to the phase's. */
int sampling_take(struct run *run, uint32_t role, const struct abi_sample *samples, uint64_t count,
                  struct error *error);

/*
 * In a group's timed phase, waits until the window opens; otherwise returns false at once. The
 * threads that sample call it themselves, so that all become runnable together: a controlling
 * thread would queue behind those already released. One that gets a host CPU late has only what is
 * left of the window, so the caller sizes its batch afterwards.
 */
bool sampling_begins(struct run *run);

/* Gives each vCPU that takes part an exit log, if an observer or the monitor's clock reads it. */
int sampling_open_logs(struct run *run, struct error *error);
void sampling_close_logs(struct run *run);

/* Hands the vCPU's exit log to the observers, and empties it. */
void sampling_show_exits(struct run *run, struct vcpu *vcpu);

/* In a timed phase, hands them the log and then the `count` samples in the vCPU's buffer. */
void sampling_show_batch(struct run *run, struct vcpu *vcpu, size_t count);
