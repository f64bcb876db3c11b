/* Each ioctl on a KVM descriptor as a line, with the reason for it the first time it comes. */
#pragma once

#include <stdio.h>

#include "vmm/kvm.h"

#define MAX_REASONS 64

/* Start from one that is zero but for `out`. Any thread may use it: it is under the stream's lock.
 */
struct ioctl_list {
    FILE *out;
    uint64_t listed, unlisted;
    const char *given[MAX_REASONS];
};

struct kvm_observer ioctl_list_observer(struct ioctl_list *list);

/* While on, this thread's ioctls are the tracer's own, and are only counted. */
void ioctl_list_mute(bool on);
