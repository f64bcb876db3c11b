/* The parameters and evidence that many rows share. A file of rows includes only this. */
#pragma once

#include "bench/measure/arch.h"
#include "bench/measure/result.h"

extern const struct parameter parameter_state, parameter_always_halted;
extern const struct parameter parameter_host_page, parameter_flush;

/* For rows that use parts of KVM which have been tried only on its upstream back ends. */
extern const struct need need_upstream;

/* In `on_call`: the sample that the vCPU is taking. */
static inline struct abi_sample *current_sample(const struct vcpu *vcpu)
{
    return &vcpu->shared->samples[vcpu->shared->count % ABI_BATCH_SAMPLES];
}

/* Backs the arena as parameter_host_page says. */
int choose_host_pages(struct job *job, struct error *error);

/* `after_run` and `conclude` of a probe with parameter_host_page: the metric huge_page_fraction. */
int note_host_pages(struct run *run, struct error *error);
void warn_of_host_pages(struct result *result);

bool job_halts_with_exits(const struct job *job);
bool job_halts_without_exits(const struct job *job);

/* An `unprovable`, for claims on the exits of an EOI. */
const char *eoi_exits_hidden(const struct job *job);

/* A host interrupt or a late wake-up now and then is no contradiction. */
#define NEARLY 0.9

/*
 * These limit a claim to the jobs that pass a test, or in which a parameter has one choice or any
 * other. `explain` prints "With SETTINGS, ...".
 */
#define WITH(test, settings) .applies = (test), .when = (settings)
#define WITH_CHOICE(of, choice, settings) \
    .parameter = (of), .choices = 1U << (choice), .when = (settings)
#define WITH_ANY_BUT(of, choice, settings) \
    .parameter = (of), .choices = ~(1U << (choice)), .when = (settings)

#define EXACTLY(source, count, otherwise, ...)                    \
    {                                                             \
        source, count, count, CLAIM_FAILS, otherwise, __VA_ARGS__ \
    }

#define AT_LEAST(source, count, strength, otherwise, ...)                   \
    {                                                                       \
        source, NEARLY *(count), INFINITY, strength, otherwise, __VA_ARGS__ \
    }

#define TAKES_EXITS(count, ...)                                                                  \
    AT_LEAST("exits", count, CLAIM_WARNS,                                                        \
             "this KVM saw too few exits: the processor, an interpreter or an outer hypervisor " \
             "does the work",                                                                    \
             __VA_ARGS__)

/* For TAKES_EXITS(): with hardware acceleration only `others` exits remain, which is proof too. */
#define EXITS_IF_ACCELERATED(others) .max_if_removed = ((others) + 0.25)

#define COUNTED_BY_KVM(counter, ...) AT_LEAST("kvm." counter, 1, CLAIM_WARNS, __VA_ARGS__)

#define REACHES_MONITOR(type) EXACTLY("monitor." type, 1, "the exits did not all reach the monitor")

#define STAYS_IN_KERNEL(type) \
    EXACTLY("monitor." type, 0, "the exits reached the monitor instead of staying in the kernel")

#define INTERRUPTS_ARRIVE(...) \
    EXACTLY("guest.interrupts", 1, "interrupts were lost or duplicated", __VA_ARGS__)

#define NO_HALT_EXITS(test, settings)                                                             \
    {                                                                                             \
        "kvm." ARCH_HALT_EXITS, 0, 0, CLAIM_WARNS,                                                \
            "this host takes halt exits although it agreed to disable them", WITH(test, settings) \
    }

#define HALTS_STAY_IN_GUEST NO_HALT_EXITS(job_halts_without_exits, "--disable-exits hlt")

#define TOO_SOON "some wake-ups came before the halt"
#define IDLE_LONGER "; raise the idle time (--set idle=1ms)"

/* Applies to probes that have no `state` parameter, and to those where it is "halted". */
#define HALTS_EXIT(...)                                                           \
    COUNTED_BY_KVM(ARCH_HALT_EXITS, TOO_SOON IDLE_LONGER ARCH_OR_HALTS_STAY,      \
                   WITH(job_halts_with_exits, "a vCPU that halts"), __VA_ARGS__), \
        HALTS_STAY_IN_GUEST

/* KVM counts a halt exit even if an interrupt is pending, so the vCPU must also have waited. */
#define HALTS(...)                                                           \
    HALTS_EXIT(__VA_ARGS__),                                                 \
        AT_LEAST("waits", 1, CLAIM_WARNS,                                    \
                 "some halts ended before the vCPU had to wait" IDLE_LONGER, \
                 WITH(job_halts_with_exits, "a vCPU that halts"), __VA_ARGS__)

#define NO_STALE_TRANSLATIONS                                                                 \
    {"guest.translations_checked", 1, INFINITY, CLAIM_FAILS, "the flushes were not checked"}, \
        EXACTLY("guest.stale_translations", 0,                                                \
                "a stale translation was used, so nothing was flushed")

/* Eviction, an idle state or an exit can hide a missing flush. That must not pass for a flush. */
#define FLUSHES                                                                             \
    NO_STALE_TRANSLATIONS,                                                                  \
    {                                                                                       \
        "guest.stale_translations", 1.0 / MAX_SAMPLES, INFINITY, CLAIM_FAILS,               \
            "the flush was left out unnoticed: this host's TLB lost the entries by itself", \
            WITH_CHOICE(&parameter_flush, false,                                            \
                        "flush=off (where the result must fail either way)")                \
    }

bool job_never(const struct job *job);

/* The row of another architecture's probe, so that a script written there gets a skip, not an
 * error. */
#define ONLY_ON(arch, name, what, counterpart)                                                    \
    {                                                                                             \
        name, what ", which only " arch " has",                                                   \
            .only_when_named = true, .user_roles = SENDERS,                                       \
            .needs = {&(const struct need){arch "; its counterpart on " counterpart, job_never}}, \
    }

/* The usual shape of a probe that times one instruction on one or more vCPUs. */
#define ONE_INSTRUCTION(...) \
    .kind = OPERATION_REPEATABLE, .parameters = {&parameter_senders, __VA_ARGS__}

#define ROUND_TRIP_SERIES .series = {"round_trip", "send", "one_way"}, .two_clocks = 1U << 2
