/*
 * What each architecture finds out about the host without opening /dev/kvm. Its identify.c is the
 * one place that knows a back end by name; everything else asks about a trait.
 */
#pragma once

#include "vmm/util.h"

/* The few facts that change how we measure. Cheap to find. */
struct host_kind {
    const char *arch;    /* "x86_64" or "arm64" */
    const char *backend; /* "vmx", "svm", "pvm", "vhe", "nvhe" or "unknown" */
    const char *module;  /* the back end's kernel module beside `kvm`, or NULL */
    bool nested;         /* the host is itself a VM */
    bool emulated;       /* the host's CPU is an emulator: results prove behaviour, not speed */
    /* The back end interprets the guest's kernel-mode code, so loops belong in user mode. */
    bool interprets_kernel_mode;
    bool intercepts_cr4; /* every write of CR4 exits, even with nested paging */
};

struct host_kind arch_identify(void);

/* The processor's name, with the numbers that tell its generation. */
void arch_cpu_name(char *name, size_t size);

/* Whether the counter keeps one rate through frequency changes and idle states. */
bool arch_counter_is_invariant(void);

/*
 * Asks the kernel for the processor state that guests get only on request. That holds for the whole
 * process and must precede its first VM, so the command calls this and the library does not.
 */
void arch_request_guest_state(void);

/* A KVM capability that only some probes or options need. */
struct optional_capability {
    int number;
    const char *name; /* NULL ends a list */
    const char *needed_for;
};
#define OPTIONAL_CAPABILITY(number, needed_for) \
    {                                           \
        number, #number, needed_for             \
    }

/* Those of this architecture alone. */
extern const struct optional_capability arch_capabilities[];
