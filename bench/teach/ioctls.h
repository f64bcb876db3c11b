/* Each ioctl on a KVM descriptor as a line, with the reason for it the first time it comes. */
#pragma once

#include <stdio.h>

#include "vmm/vm.h"

/* Starts as zero but for `out`. Any thread may use it: it is under the stream's lock. */
struct ioctl_list {
    FILE *out;
    bool looking;
    uint64_t listed, unlisted;
    const char *given[64]; /* the reasons so far */
};

/* The function of a struct kvm_observer whose context is a list. */
void ioctl_list_add(void *context, const struct kvm_call *call);

/* Between these two, this thread's ioctls are the tracer's own looks at a vCPU: only counted. */
void ioctl_list_begin_look(struct ioctl_list *list);
void ioctl_list_end_look(struct ioctl_list *list);

/* What a return from KVM_RUN is called, in results and by KVM. */
const char *return_name(enum exit_type type);
