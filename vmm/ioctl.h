/* An open KVM device, and the one function through which every set-up ioctl goes. */
#pragma once

#include <linux/kvm.h>

#include "vmm/error.h"
#include "vmm/util.h"

/* An ioctl that has just returned. KVM_RUN is not among them: see struct exit_log. */
struct kvm_call {
    int fd;
    unsigned long request;
    const char *name;
    uintptr_t argument;
    int result;                  /* a negative errno on failure */
    uint64_t began_ns, ended_ns; /* on monotonic_ns() */
};

struct kvm_observer {
    void (*called)(void *context, const struct kvm_call *call);
    void *context;
};

struct kvm {
    int fd;
    uint32_t max_vcpus;
    size_t run_bytes; /* of a vCPU's struct kvm_run mapping */
    bool has_counters;
    struct kvm_observer observer;
    struct arch_kvm *arch; /* what the architecture learnt about this KVM */
};

/* KVM_CHECK_EXTENSION: zero if the capability is missing. */
int kvm_capability(const struct kvm *kvm, int capability);

int kvm_enable_capability(const struct kvm *kvm, int vm_fd, uint32_t capability, uint64_t argument,
                          struct error *error);

/* Returns what the ioctl does, or a negative errno. Retries when a signal interrupts it. */
#define kvm_ioctl(kvm, fd, request, argument, error) \
    kvm_named_ioctl(kvm, fd, request, #request, (uintptr_t)(argument), error)
int kvm_named_ioctl(const struct kvm *kvm, int fd, unsigned long request, const char *name,
                    uintptr_t argument, struct error *error);
