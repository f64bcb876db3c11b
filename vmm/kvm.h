/* Opening the KVM device. */
#pragma once

#include "vmm/ioctl.h"

#define KVM_DEFAULT_DEVICE "/dev/kvm"

/*
 * Opens `path`, or duplicates `fd` if that is not negative. `observer` may be NULL. A device that
 * is missing, forbidden or not KVM is ERROR_NO_KVM. Nothing is held after a failure.
 */
int kvm_open(struct kvm *kvm, const char *path, int fd, const struct kvm_observer *observer,
             struct error *error);
void kvm_close(struct kvm *kvm);
