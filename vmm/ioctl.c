#include "vmm/ioctl.h"

#include <sys/ioctl.h>

#include "vmm/clock.h"

int kvm_named_ioctl(const struct kvm *kvm, int fd, unsigned long request, const char *name,
                    uintptr_t argument, struct error *error)
{
    int result;

    do {
        uint64_t began_ns = kvm->observer.called ? monotonic_ns() : 0;

        result = ioctl(fd, request, argument);
        if (result < 0)
            result = error_errno(error, "%s failed", name);
        if (kvm->observer.called)
            kvm->observer.called(
                kvm->observer.context,
                &(struct kvm_call){fd, request, name, argument, result, began_ns, monotonic_ns()});
    } while (result == -EINTR);
    return result;
}

int kvm_capability(const struct kvm *kvm, int capability)
{
    struct error ignored;
    int value = kvm_ioctl(kvm, kvm->fd, KVM_CHECK_EXTENSION, capability, &ignored);

    return value < 0 ? 0 : value;
}

int kvm_enable_capability(const struct kvm *kvm, int vm_fd, uint32_t capability, uint64_t argument,
                          struct error *error)
{
    struct kvm_enable_cap request = {.cap = capability, .args = {argument}};

    if (kvm_ioctl(kvm, vm_fd, KVM_ENABLE_CAP, &request, error) < 0)
        return error_negative(error_prefix(error, "capability %u", capability));
    return 0;
}
