/* KVM's tracepoints on this host: their numbers, and how their records become events. */
#pragma once

#include "bench/trace/arch.h"
#include "bench/trace/events.h"
#include "bench/trace/format.h"

#define FORMAT_BYTES (32 * KIB)

enum tracepoint {
    TRACE_EXIT,
    TRACE_ENTRY,
    TRACE_WAKE_UP,
    TRACE_INTERRUPT,
    TRACEPOINTS
};

struct tracepoints {
    uint64_t ids[TRACEPOINTS];
    struct field type, exit_class, exit_code, exit_pc, waited, interrupt_vcpu, interrupt_level;
    char exit_format[FORMAT_BYTES]; /* kept for its symbol tables */
    size_t reason_count;
    struct {
        struct exit_symbol symbol;
        char name[REASON_BYTES];
    } reasons[MAX_REASONS];
};

struct wanted_field {
    const char *name; /* NULL ends a list */
    struct field *field;
};

/* Finds one tracepoint of KVM's. `text` takes FORMAT_BYTES of its description. */
int tracepoint_describe(const char *name, char *text, uint64_t *id,
                        const struct wanted_field *wanted, struct error *error);

/* The kernel's name for the reason in a record of kvm_exit. It lives as long as `tracepoints`. */
const char *tracepoints_reason(struct tracepoints *tracepoints, const unsigned char *record,
                               size_t bytes);

/* Reads the descriptions from a tracefs that is mounted already. Start from all zeroes. */
int tracepoints_load(struct tracepoints *tracepoints, struct error *error);

/* Fills the event's kind and details. False for a record that is no event. */
bool tracepoints_decode(struct tracepoints *tracepoints, const struct vm *vm,
                        const unsigned char *record, size_t bytes, struct event *event);

/* A disabled perf counter of a thread's exits that pass `filter`; negative if there can be none. */
int tracepoints_count_exits(pid_t thread, const char *filter);
