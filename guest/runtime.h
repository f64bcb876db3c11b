/* What a payload can use: sampling, interrupts, the other vCPUs, and assertions. */
#pragma once

#include "guest/arch.h"

/* Each file's variables start on a cache line, so that no other file decides which share one. */
static char own_cache_line[0] __attribute__((aligned(ABI_CACHE_LINE), used));

struct cpu {
    struct abi_cpu abi;
    uint64_t batch_end;
    bool in_user_mode;
    const struct mapping *mapping; /* the one that it checks, if any */
    /* Runs in place of end_of_interrupt(token), which it must call. */
    void (*on_interrupt)(struct cpu *cpu, uint32_t token);
    /* Other vCPUs watch these, so they have a cache line to themselves. */
    _Alignas(ABI_CACHE_LINE) uint64_t interrupts; /* handled so far */
    uint64_t interrupt_at;                        /* when the last handler was entered */
    _Alignas(ABI_CACHE_LINE) uint64_t halting;    /* `interrupts` + 1, stored just before a halt */
    uint64_t progress;                            /* for the payload's own use */
};

#define boot ((const struct abi_boot *)ABI_BOOT_BASE)

/* The guest half of the probe FAMILY.NAME is PAYLOAD(FAMILY_NAME). It never returns. */
#define PAYLOAD(name)            \
    cpu_function payload_##name; \
    void payload_##name(__attribute__((unused)) struct cpu *cpu)

/* The same work with no timestamps, for the monitor's clock. */
#define BARE_PAYLOAD(name, operation)                     \
    PAYLOAD(name##_bare)                                  \
    {                                                     \
        if (!cpu->in_user_mode)                           \
            interrupts_disable(); /* as in a bare loop */ \
        for (;;)                                          \
            operation;                                    \
    }

#define load_acquire(variable) __atomic_load_n(&(variable), __ATOMIC_ACQUIRE)
#define store_release(variable, value) __atomic_store_n(&(variable), value, __ATOMIC_RELEASE)

/* No spin hint: a pause-loop exit or a trapped WFE would become part of the figure. */
#define spin_until(condition) \
    do {                      \
    } while (!(condition))

#define STRINGIFY(text) #text
#define NUMBER(macro) STRINGIFY(macro)
/* Begins a function in a file's own assembly. */
#define FUNCTION(name) ".globl " #name "\n.type " #name ", %function\n" #name ":\n"

/* A failure ends the run; the monitor reports the condition, its place and `value`. */
#define guest_assert(condition, value) \
    ((condition) ? (void)0             \
                 : assertion_failed(#condition " at " __FILE__ ":" NUMBER(__LINE__), value))

_Noreturn void assertion_failed(const char *text, uint64_t value);
/* Rings the doorbell, and returns when the monitor resumes this vCPU. */
void call_monitor(struct cpu *cpu, enum abi_call call);
/* Called by arch_start(): reports to the monitor, and runs the payload. */
_Noreturn void guest_start(struct cpu *cpu);
/* Called by the architecture's trap code. `token` is what end_of_interrupt() needs. */
void guest_interrupt(uint32_t token);
/* Called by the architecture's trap code, with this vCPU's `failure` filled in. */
_Noreturn void guest_fault(struct cpu *cpu);

INLINE struct cpu *cpu_at(uint32_t index)
{
    return (struct cpu *)(ABI_CPUS_BASE + index * ABI_CPU_BYTES);
}

/* Both of a vCPU's stacks lie in its own area. */
INLINE struct cpu *this_cpu(void)
{
    return (struct cpu *)((uint64_t)__builtin_frame_address(0) & ~(ABI_CPU_BYTES - 1));
}

INLINE struct cpu *sender(uint32_t rank)
{
    return cpu_at(boot->by_role[rank]);
}

INLINE struct cpu *target(uint32_t rank)
{
    return cpu_at(boot->by_role[boot->senders + rank]);
}

INLINE void count_event(struct cpu *cpu, enum abi_counter event, uint64_t count)
{
    cpu->abi.counters[event] += count;
}

/* The head of every sampling loop. Hands a finished batch to the monitor; always true. */
bool sampling(struct cpu *cpu);

INLINE struct abi_sample *record(struct cpu *cpu, uint64_t start, uint64_t ticks)
{
    struct abi_sample *sample = &cpu->abi.samples[cpu->abi.count++];

    sample->start = start;
    sample->ticks[0] = ticks;
    return sample;
}

/* Tells `exitlab disasm` when the timed code after it runs, if not by default. It adds no code. */
#define VARIANT(condition) __asm__ volatile("\"variant.%= " condition "\":" ::)

/* Times a statement and records the sample. It is repeated only if the probe's row allows. */
#define TIME(cpu, statement)                                     \
    do {                                                         \
        uint64_t time_left = boot->repeat, time_start, time_end; \
        if (time_left == 1) {                                    \
            time_start = timed_begin();                          \
            statement;                                           \
            time_end = timed_end();                              \
        } else {                                                 \
            VARIANT("when repeated");                            \
            time_start = timed_begin();                          \
            do {                                                 \
                statement;                                       \
            } while (--time_left);                               \
            time_end = timed_end();                              \
        }                                                        \
        record(cpu, time_start, time_end - time_start);          \
    } while (0)

#define TIME_VARIANT(cpu, condition, statement) \
    do {                                        \
        VARIANT(condition);                     \
        TIME(cpu, statement);                   \
    } while (0)

/* The whole of a payload that times one statement. */
#define TIMED_PAYLOAD(name, statement) \
    PAYLOAD(name)                      \
    {                                  \
        while (sampling(cpu))          \
            TIME(cpu, statement);      \
    }

/* The ticks between two events that must have come in this order; a reversal is counted. */
uint64_t elapsed(struct cpu *cpu, uint64_t earlier, uint64_t later);

void delay(uint64_t ticks);

/* Runs a function in kernel mode, whichever mode the caller is in. */
void privileged(struct cpu *cpu, cpu_function *function);

/* Waits for every sender and target. */
void barrier_wait(void);

/* With interrupts disabled: halts until this vCPU has handled more than `seen` interrupts. */
void halt_until_interrupt(struct cpu *cpu, uint64_t seen);

/* Waits until another vCPU is about to halt, with every interrupt sent to it handled. */
void wait_for_halt(const struct cpu *other);

/* Lets halted targets be idle for `ticks`. Returns whether that took a call to the monitor. */
bool let_targets_idle(struct cpu *cpu, uint64_t ticks);

/* The compiler may call these even in freestanding code. */
void *memset(void *to, int byte, size_t bytes);
void *memcpy(void *to, const void *from, size_t bytes);
