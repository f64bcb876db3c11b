/*
 * The contract between the monitor and the guest: all that both sides include.
 *
 * The monitor loads the image, builds identity page tables, fills `abi_boot` and each vCPU's
 * `abi_cpu`, and starts every vCPU at the image's entry. The guest speaks by writing a call number
 * and ringing the doorbell; it continues when the monitor has answered.
 */
#pragma once

#include <stdint.h>

#include "guest/choices.h"

/* Guest addresses, physical and virtual alike. Nothing is mapped at zero. */
#define ABI_CODE_BASE 0x200000ULL
#define ABI_BOOT_BASE 0x400000ULL /* struct abi_boot, then the image's data */
#define ABI_CPUS_BASE 0x600000ULL /* an area for each vCPU, then the monitor's tables */
#define ABI_DEVICE_BASE 0xf0000000ULL
#define ABI_ARENA_BASE 0x100000000ULL /* a probe's working memory */

/* A vCPU's area holds its abi_cpu and its stacks, and is aligned to its size. */
#define ABI_CPU_BYTES 0x10000ULL
#define ABI_KERNEL_STACK_TOP (ABI_CPU_BYTES - 16)
#define ABI_USER_STACK_TOP (ABI_CPU_BYTES - 0x3000)

#define ABI_PAGE_BYTES 0x1000ULL
#define ABI_LARGE_PAGE_BYTES 0x200000ULL
#define ABI_CACHE_LINE 128 /* covers the pairs of 64-byte lines that prefetchers fetch together */

/* The monitor's devices. Where there are I/O ports, those of the PC follow. */
#define ABI_MMIO_NULL ABI_DEVICE_BASE /* ignores writes, and reads as ABI_NULL_VALUE */
#define ABI_MMIO_DOORBELL (ABI_DEVICE_BASE + 0x10)
#define ABI_MMIO_REQUEST (ABI_DEVICE_BASE + 0x20) /* a write is answered by an interrupt */
#define ABI_MMIO_ITS (ABI_ARENA_BASE - 0x20000)   /* KVM's own, where a probe creates one */
#define ABI_NULL_VALUE 0x5a5a5a5aU
#define ABI_PORT_NULL 0xe0
#define ABI_PORT_DOORBELL 0xe4
#define ABI_PORT_PM_TIMER 0x608
#define ABI_MSR_NULL 0x45584954U /* no processor has it; the monitor answers for it */

/* What the monitor's x86 descriptor tables and the guest's trap code agree on. */
#define ABI_X86_KERNEL_CODE 0x08
#define ABI_X86_KERNEL_DATA 0x10
#define ABI_X86_USER_DATA 0x1b
#define ABI_X86_USER_CODE 0x23
#define ABI_X86_VECTORS 64
#define ABI_X86_STUB_BYTES 16 /* the stub for vector v is at trap_stubs + v * this */
#define ABI_X86_VECTOR_GATE 0x20
#define ABI_X86_VECTOR_DEVICE 0x32

#define ABI_MAX_VCPUS 4096
#define ABI_BATCH_SAMPLES 1024
#define ABI_SERIES 3
#define ABI_REGISTERS 32
#define ABI_EVENTFD_DATA 0x42 /* what exit.eventfd writes */
#define ABI_BYSTANDER_PAGES 32

/*
 * The arena pages of a sender that flushes `pages`: two frames for each and for a neighbour,
 * rounded up so that no two senders' page-table entries share a cache line.
 */
#define ABI_ENTRIES_PER_LINE (ABI_CACHE_LINE / sizeof(uint64_t))
#define ABI_SENDER_PAGES(pages) \
    ((((pages) + 1) * 2 / ABI_ENTRIES_PER_LINE + 1) * ABI_ENTRIES_PER_LINE)

enum abi_call {
    CALL_READY = 1,   /* booted, with `position` filled in */
    CALL_BATCH_DONE,  /* `samples` is ready; returns with a new batch */
    CALL_ASSERTION,   /* `failure` says which; never returns */
    CALL_FAULT,       /* an exception, described in `failure`; never returns */
    CALL_PROBE,       /* within a sample: the row's on_call() does the host's part */
    CALL_AWAIT_SLEEP, /* returns once the threads of all targets sleep in the host */
};

enum abi_role {
    ROLE_IDLE, /* boots, and takes no further part */
    ROLE_SENDER,
    ROLE_TARGET,
};

/* Events that the guest counts as evidence, with their names in results. The monitor adds to
 * host_*. */
#define ABI_COUNTERS(X)                                                                   \
    X(COUNTER_INTERRUPTS, "interrupts")                                                   \
    X(COUNTER_IPIS_SENT, "ipis_sent")                                                     \
    X(COUNTER_SETUP_IPIS, "setup_ipis")   /* sent outside the timed region */             \
    X(COUNTER_WAKER_CALLS, "waker_calls") /* doorbells of a vCPU that takes no samples */ \
    X(COUNTER_HANDOVERS, "handovers")                                                     \
    X(COUNTER_HOLDER_STALLS, "holder_stalls")                                             \
    X(COUNTER_PV_CALLS, "pv_calls")                                                       \
    X(COUNTER_LINKS_CHECKED, "links_checked")                                             \
    X(COUNTER_HALTS, "halts")                                                             \
    X(COUNTER_TIMER_WRITES, "timer_writes")                                               \
    X(COUNTER_IPI_TICKS, "ipi_ticks")                                                     \
    X(COUNTER_HALT_TICKS, "halt_ticks")                                                   \
    X(COUNTER_TIMER_TICKS, "timer_ticks")                                                 \
    X(COUNTER_IPIS_AVOIDED, "ipis_avoided")                                               \
    X(COUNTER_FLUSHES_DEFERRED, "flushes_deferred")                                       \
    X(COUNTER_ENTRY_FLUSHES, "entry_flushes")                                             \
    X(COUNTER_LOST_FLUSHES, "lost_flushes")                                               \
    X(COUNTER_FLUSHES_MET, "flushes_met")                                                 \
    X(COUNTER_RETRIES, "retries")                                                         \
    X(COUNTER_PUBLISHED_EXITS, "published_exits") /* by the monitor */                    \
    X(COUNTER_IPI_COMMANDS, "ipi_commands")                                               \
    X(COUNTER_EOIS_AVOIDED, "eois_avoided")                                               \
    X(COUNTER_HOST_SIGNALS, "host_eventfd_signals")                                       \
    X(COUNTER_HOST_DIRTY_PAGES, "host_dirty_pages")                                       \
    X(COUNTER_HOST_VMS, "host_vms_booted")                                                \
    X(COUNTER_CLOCK_REVERSALS, "clock_reversals")                                         \
    X(COUNTER_TRANSLATIONS_CHECKED, "translations_checked")                               \
    X(COUNTER_NEIGHBOURS_KEPT, "neighbours_kept")                                         \
    X(COUNTER_STALE_TRANSLATIONS, "stale_translations")                                   \
    /* The rest are a Linux workload's. */                                                \
    X(COUNTER_IPIS, "ipis") /* received: the sum of the next two */                       \
    X(COUNTER_RESCHEDULE_IPIS, "reschedule_ipis")                                         \
    X(COUNTER_CALL_IPIS, "call_ipis")                                                     \
    X(COUNTER_TLB_SHOOTDOWNS, "tlb_shootdowns")                                           \
    X(COUNTER_TIMER_INTERRUPTS, "timer_interrupts")                                       \
    X(COUNTER_CONTEXT_SWITCHES, "context_switches")                                       \
    X(COUNTER_PAGES_REVOKED, "pages_revoked")                                             \
    X(COUNTER_SAME_CPU, "same_cpu")                                                       \
    X(COUNTER_LOCK_ACQUISITIONS, "lock_acquisitions")                                     \
    X(COUNTER_PROGRAMS_PASSED, "programs_passed")                                         \
    X(COUNTER_PROCESSES_LEFT, "processes_left")

enum abi_counter {
    ABI_COUNTERS(ABI_ENUMERATOR) GUEST_COUNTERS
};

struct abi_boot {
    uint64_t payload; /* the function that senders and targets run */
    uint64_t repeat;  /* operations in one timed region; above 1 where the counter is coarse */
    uint64_t
        sleep_ticks; /* if not zero, a waker awaits the sleep of a vCPU that halts for longer */
    uint64_t host_page_bytes;
    uint64_t arena_bytes;
    uint64_t arena_page_bytes;
    uint64_t arena_entries; /* the arena's leaf page-table entries, as one array */
    uint64_t firmware;      /* the device tree, where there is one */
    uint32_t has_irqchip;
    uint32_t vcpus, senders, targets;
    uint16_t by_role[ABI_MAX_VCPUS]; /* vCPU indices: the senders, then the targets */
};

/* Where the guest finds itself, learnt as a kernel would and never from the monitor's arguments. */
struct abi_position {
    uint64_t hw_id;
    uint32_t socket, die, cluster, core, thread;
    uint32_t last_level_cache; /* equal for the vCPUs that share one */
};

/* One element of mem.chase's chain. */
struct abi_link {
    _Alignas(ABI_CACHE_LINE) uint64_t next; /* an address */
    uint64_t position; /* in the cycle, so that the guest can tell where it is */
};

struct abi_failure {
    uint64_t text, value; /* an assertion: the address of its description, and what it saw */
    uint64_t pc, cause, detail, address; /* a fault: vector or syndrome, error code, data address */
    uint64_t registers[ABI_REGISTERS];
};

struct abi_sample {
    uint64_t start;             /* the guest's counter when the timed region began */
    uint64_t ticks[ABI_SERIES]; /* the probe's figure, then any others that it declares */
};

/* How the guest has the monitor deschedule a vCPU at a moment of its choosing. */
enum abi_presence {
    VCPU_PRESENT,
    VCPU_DISMISSED, /* set by another vCPU; this one then exits */
    VCPU_ABSENT,    /* set by the monitor */
    VCPU_RECALLED,  /* set by another vCPU, to end the absence early */
};

/* The paravirtual flush, with the monitor as the host: see bench/measure/vcpu_state.h. */
struct abi_vcpu_state {
    uint32_t running, flush_on_enter;
    uint64_t generation;    /* of the shootdown that set the flag */
    uint64_t flush_ordered; /* `generation`, as of the last entry that found the flag set */
    uint32_t presence;
    uint32_t held; /* by the sender, from a dismissal until its shootdown begins */
};

/* KVM's own record of a vCPU. Only x86 has `preempted`. */
#define ABI_STEAL_PREEMPTED 1
#define ABI_STEAL_FLUSH_TLB 2
struct abi_steal_time {
    uint64_t times[2];
    uint8_t preempted;
    uint8_t reserved[47];
};

struct abi_cpu {
    /* Written by the monitor. */
    uint32_t index, role;
    uint32_t rank; /* among the vCPUs of its role */
    uint32_t user_mode;
    uint64_t batch_samples, batch_ticks; /* a batch ends at whichever it reaches first */

    /* Written by the guest. */
    struct abi_position position;
    struct abi_failure failure;
    uint64_t call;
    uint64_t called_at, resumed_at; /* the guest's counter on either side of the doorbell */
    uint64_t count;                 /* of samples; the monitor clears it */
    _Alignas(ABI_CACHE_LINE) uint64_t counters[GUEST_COUNTERS];
    _Alignas(ABI_CACHE_LINE) struct abi_sample samples[ABI_BATCH_SAMPLES];

    /* Written by the host and by other vCPUs. */
    _Alignas(ABI_CACHE_LINE) struct abi_vcpu_state state;
    _Alignas(ABI_CACHE_LINE) struct abi_steal_time steal_time;
};
