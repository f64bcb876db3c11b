/*
 * One timeline: what the guest, the kernel and the monitor saw of a job's timed samples, as one
 * stream of events. All times are ticks of host_counter(); see docs/reference/tracing.md.
 */
#pragma once

#include <string.h>

#include "bench/measure/measurement.h"

#define REASON_BYTES 32
#define MAX_REASONS 64 /* further kinds of exit are all named "other" */

/* Events of one instant come in this order. */
enum event_kind {
    EVENT_SAMPLE,     /* guest: a timed region begins */
    EVENT_RETURN,     /* monitor: KVM_RUN has returned */
    EVENT_RUN,        /* monitor: it calls KVM_RUN */
    EVENT_EXIT,       /* kernel: the processor has left the guest */
    EVENT_INTERRUPT,  /* kernel: this vCPU's thread makes an interrupt pending */
    EVENT_SWITCH_OUT, /* scheduler: the vCPU's thread leaves its host CPU */
    EVENT_SWITCH_IN,  /* scheduler: it is back */
    EVENT_WAKE_UP,    /* kernel: a halt is over */
    EVENT_ENTRY,      /* kernel: it is about to enter the guest */
    EVENT_LOST,       /* from here to the batch's end, some of this vCPU's events are missing */
};

struct event {
    uint64_t at;
    enum event_kind kind;
    uint32_t vcpu;
    union {
        struct {
            uint64_t end;
            uint64_t arrival; /* when its interrupt's (last) handler began; zero if it has none */
        } sample;
        enum exit_type returned;
        struct {
            const char *reason; /* the kernel's name for it; valid as long as the recorder */
            uint64_t pc;        /* the guest's */
        } exit;
        uint32_t interrupted; /* a vCPU */
        struct {
            uint64_t since; /* SWITCH_IN: when it left */
            uint32_t cpu;
            bool preempted; /* it left while it could still run */
            bool migrated;  /* SWITCH_IN: it left another CPU */
        } thread;
        bool slept; /* WAKE_UP: otherwise the host was still polling */
    };
};

/*
 * One batch of a recording vCPU, with the kernel's events of the vCPUs that record nothing, in time
 * order. Each vCPU's events are in order from one batch to the next too.
 */
struct event_batch {
    const struct run *run;
    const struct vcpu *vcpu; /* whose batch it is; NULL for what is left after the last */
    const struct event *events;
    size_t count;
};

/* Called between batches, one call at a time. A failure ends the stream, and fails the run. */
typedef int event_reader(void *context, const struct event_batch *batch, struct error *error);

/* What could be seen, and how well, over all the runs so far. */
struct coverage {
    /* Why there are no such events, with the remedy; empty if there are. */
    char no_kernel[256], no_scheduler[256];
    uint64_t guest_error, kernel_error; /* the most that their times can be off, in ticks */
    uint64_t events, lost;
};

/* The series of a probe that ends where an interrupt's handler begins, or -1. */
static inline int arrival_series(const struct probe *probe)
{
    for (int i = 0; i < ABI_SERIES; i++)
        if (probe->series[i] && !strcmp(probe->series[i], "one_way"))
            return i;
    return probe->kind == OPERATION_TIMER ? 0 : -1;
}
