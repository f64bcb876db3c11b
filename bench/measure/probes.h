/* Parameters and evidence that many rows share, and what an architecture adds to the catalogue. */
#pragma once

#include "bench/measure/job.h"

/* The architecture's names for KVM's counters, and ARCH_* macros for the shared rows. */
#include "host/names.h"

extern const struct probe *const arch_probe_tables[];          /* NULL-terminated */
extern const struct alias arch_aliases[];                      /* ended by an empty one */
extern const struct parameter *const arch_common_parameters[]; /* of every probe; NULL-terminated */
extern const struct parameter arch_tlb_parameter;              /* chooses the form of a flush */
extern const struct need arch_need_timer;
/* Settles the architecture's parameters, and refuses what this host lacks. */
int arch_configure_job(struct job *job, struct error *error);

extern const struct parameter parameter_sender, parameter_vcpu_state; /* every probe has these */
extern const struct parameter parameter_senders, parameter_all_send;
extern const struct parameter parameter_target, parameter_targets, parameter_all_targets;
extern const struct parameter parameter_state, parameter_always_halted, parameter_idle;
extern const struct parameter parameter_delay, parameter_host_page;

/* After a run of a probe with parameter_host_page: the metric huge_page_fraction. */
int note_host_pages(struct session *session, struct error *error);

bool job_halts_with_exits(const struct job *job);
bool job_halts_without_exits(const struct job *job);

static inline bool job_leaves_flush_out(const struct job *job)
{
    return !job_value(job, "flush", true);
}

/* A host interrupt or a late wake-up now and then is no contradiction. */
#define NEARLY 0.9

#define EXACTLY(source, count, otherwise, ...)                 \
    {                                                          \
        source, count, count, REQUIRED, otherwise, __VA_ARGS__ \
    }

#define TAKES_EXITS(count)                                                                      \
    {                                                                                           \
        "exits", NEARLY *(count), INFINITY, EXPECTED,                                           \
            "this KVM saw too few exits: the processor, an interpreter or an outer hypervisor " \
            "does the work"                                                                     \
    }

#define COUNTED_BY_KVM(counter, otherwise)                    \
    {                                                         \
        "kvm." counter, NEARLY, INFINITY, EXPECTED, otherwise \
    }

#define REACHES_MONITOR(type) EXACTLY("monitor." type, 1, "the exits did not all reach the monitor")

#define STAYS_IN_KERNEL(type) \
    EXACTLY("monitor." type, 0, "the exits reached the monitor instead of staying in the kernel")

#define INTERRUPTS_ARRIVE(...) \
    EXACTLY("guest.interrupts", 1, "interrupts were lost or duplicated", __VA_ARGS__)

/* Applies to probes that have no `state` parameter, and to those where it is "halted". */
#define HALTS(...)                                                           \
    {"kvm." ARCH_HALT_EXITS,                                                 \
     NEARLY,                                                                 \
     INFINITY,                                                               \
     EXPECTED,                                                               \
     "some wake-ups came before the halt; raise the idle time (--set "       \
     "idle=1ms)" ARCH_OR_HALTS_STAY,                                         \
     .applies = job_halts_with_exits,                                        \
     __VA_ARGS__},                                                           \
    {                                                                        \
        "kvm." ARCH_HALT_EXITS, 0, 0, EXPECTED,                              \
            "this host takes halt exits although it agreed to disable them", \
            .applies = job_halts_without_exits                               \
    }

#define NO_STALE_TRANSLATIONS                                                              \
    {"guest.translations_checked", 1, INFINITY, REQUIRED, "the flushes were not checked"}, \
        EXACTLY("guest.stale_translations", 0,                                             \
                "a stale translation was used, so nothing was flushed")

/* Eviction, an idle state or an exit can hide a missing flush. That must not pass for a flush. */
#define FLUSHES                                                                             \
    NO_STALE_TRANSLATIONS,                                                                  \
    {                                                                                       \
        "guest.stale_translations", 1.0 / MAX_SAMPLES, INFINITY, REQUIRED,                  \
            "the flush was left out unnoticed: this host's TLB lost the entries by itself", \
            .applies = job_leaves_flush_out                                                 \
    }

/* The usual shape of a probe that times one instruction on one or more vCPUs. */
#define ONE_INSTRUCTION(...) .repeatable = true, .parameters = {&parameter_senders, __VA_ARGS__}

#define ROUND_TRIP_SERIES .series = {"round_trip", "send", "one_way"}, .two_clocks = 1U << 2
