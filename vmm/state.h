/*
 * A VM and its vCPUs.
 *
 * Each vCPU has a thread that is either parked or in the run loop. One controlling thread creates
 * the VM, resumes vCPUs, waits for them to park, and may touch whatever belongs to a parked one.
 */
#pragma once

#include <pthread.h>

#include "guest/abi.h"
#include "vmm/counters.h"
#include "vmm/fault.h"
#include "vmm/image.h"
#include "vmm/ioctl.h"
#include "vmm/topology.h"

enum irqchip {
    IRQCHIP_LOCAL, /* each vCPU's own controller in the kernel: x86's "split" irqchip */
    IRQCHIP_FULL,  /* the platform's controllers too; slow to destroy on x86 */
    IRQCHIP_NONE,
};

enum disabled_exit {
    DISABLE_HLT = 1,
    DISABLE_PAUSE = 2,
    DISABLE_MWAIT = 4
};

#define HALT_POLL_DEFAULT (-1)

struct vm_config {
    const struct platform *platform; /* NULL for the embedded guest's */
    struct topology topology;
    const int *host_cpus; /* by vCPU, negative for unpinned; or NULL */
    /* Optional: called before each vCPU is made, so that KVM allocates it on the right node. */
    void (*move_to)(int host_cpu);
    enum irqchip irqchip;
    int64_t halt_poll_ns;
    unsigned disabled_exits;
    unsigned arch_features; /* bits that arch/NAME/host/inline.h defines */
    uint64_t arena_bytes;
    bool large_guest_pages;   /* for the arena */
    bool huge_host_pages;     /* asked for, not promised */
    bool hugetlb;             /* they come from the host's reserved pool instead, or not at all */
    uint64_t device_delay_ns; /* how long the null device is busy with each access */
    int kick_signal;          /* see kick_signal_install() */
    bool steal_time;          /* KVM keeps its own record of each vCPU in abi_cpu */
};

/* Why KVM_RUN returned. */
enum exit_type {
    EXIT_PIO,
    EXIT_MMIO,
    EXIT_HLT,
    EXIT_MSR,
    EXIT_DEBUG,
    EXIT_CALL,   /* our own doorbell */
    EXIT_SIGNAL, /* our kick, or any other interruption */
    EXIT_FAULT,
    EXIT_TYPES
};
const char *exit_type_name(enum exit_type type);

/* Times are in ticks of host_counter(). */
struct exit_totals {
    uint64_t count, in_kvm, in_monitor;
};

struct exit_record {
    uint64_t entered, returned; /* either side of KVM_RUN */
    enum exit_type type;
};

/* While `count` is below `limit`, each exit is appended. The owner's hook empties it. */
struct exit_log {
    struct exit_record *records;
    size_t count, limit;
};

struct vcpu {
    _Alignas(ABI_CACHE_LINE) struct vm *vm;
    uint32_t index;
    int fd;
    struct kvm_run *run;
    struct abi_cpu *shared; /* the embedded guest can write to this at any time */
    struct counters counters;

    struct exit_totals totals[EXIT_TYPES];
    struct exit_record last_exit;
    struct exit_log log;
    uint64_t progress;  /* atomic: counts the guest's calls and full logs, for the watchdog */
    struct error error; /* why it faulted */

    pthread_t thread;
    pid_t thread_id; /* set once the vCPU has run */
    pthread_cond_t resumed;
    bool has_thread;
    bool running, awaited; /* under vm->lock */
};

enum action {
    ACTION_CONTINUE,
    ACTION_PARK,
    ACTION_FAULT /* with vcpu->error filled */
};

/* How the VM's owner is told of events, on the thread of the vCPU concerned. */
struct vm_hooks {
    void *context;
    enum action (*batch_done)(void *context, struct vcpu *vcpu); /* also for CALL_PROBE */
    enum action (*log_full)(void *context, struct vcpu *vcpu);
    void (*resuming)(void *context, struct vcpu *vcpu); /* optional: before it enters the guest */
    /* Optional: calls KVM_RUN in the run loop's place, and returns what the ioctl does. */
    int (*run)(void *context, struct vcpu *vcpu);
};

/* What a VM boots, and the devices that the guest finds there. */
struct platform {
    /* In this order: before the interrupt controller exists, after, and for each new vCPU. */
    int (*map_memory)(struct vm *vm, struct error *error);
    int (*load)(struct vm *vm, struct error *error);
    int (*set_entry)(struct vcpu *vcpu, struct error *error);
    /*
     * On the vCPU's thread. The second follows whenever the first returns EXIT_CALL. Without the
     * first the guest has the devices of devices.h, which spares each timed exit an indirect call.
     */
    enum exit_type (*answer_exit)(struct vcpu *vcpu);
    enum action (*answer_call)(struct vcpu *vcpu);
};

/* One memory slot. */
struct region {
    uint64_t base, bytes;
    unsigned char *host;
};

struct vm {
    const struct kvm *kvm;
    struct vm_config config;
    struct vm_hooks hooks;
    int fd;
    struct arch_vm *arch;
    int irqchip_fd; /* where the interrupt controller is a device of its own */
    uint64_t counter_hz;
    uint64_t device_delay_ticks;
    int request_irqfd; /* borrowed: what answers ABI_MMIO_REQUEST in the monitor, if anything */
    struct counters counters;

    struct image image;
    struct region ram, arena;
    uint64_t next_free; /* of `ram`, for the monitor's tables */
    uint64_t page_table;
    struct abi_boot *boot;

    uint32_t vcpu_count;
    struct vcpu *vcpus;

    pthread_mutex_t lock;
    pthread_cond_t all_parked;
    uint32_t running, awaited;
    const struct vcpu *faulted; /* the first that did */
    struct guest_fault fault;   /* where, if it crashed */
    bool closing;
    int wake_fd; /* an eventfd: nothing is awaited any more, or a vCPU faulted */
};
