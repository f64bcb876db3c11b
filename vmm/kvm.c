#include "vmm/kvm.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "vmm/arch.h"

static int explain_open_failure(const char *path, struct error *error)
{
    int number = errno;

    if (number == ENOENT || number == ENODEV || number == ENXIO)
        return error_set(
            error, ERROR_NO_KVM, number,
            "%s does not exist or has no driver; enable virtualisation in the firmware "
            "(or nesting, in a VM), load the kvm module, or name the device with --device. Without "
            "KVM, build/lab/exitlab in the source tree takes the same arguments and runs them on "
            "an emulated machine",
            path);
    if (number == EACCES || number == EPERM)
        return error_set(error, ERROR_NO_KVM, number,
                         "no permission to open %s; join its group (usually: sudo usermod -aG kvm "
                         "$USER) and log in again",
                         path);

    int status = error_errno(error, "cannot open %s", path);
    error->kind = ERROR_NO_KVM;
    return status;
}

static int examine(struct kvm *kvm, const char *path, struct error *error)
{
    if (kvm_ioctl(kvm, kvm->fd, KVM_GET_API_VERSION, 0, error) != KVM_API_VERSION)
        return error_set(error, ERROR_NO_KVM, ENOTTY, "%s is not a KVM device; the usual one is %s",
                         path, KVM_DEFAULT_DEVICE);
    kvm->max_vcpus = (uint32_t)kvm_capability(kvm, KVM_CAP_MAX_VCPUS);
    if (!kvm->max_vcpus || !kvm_capability(kvm, KVM_CAP_IMMEDIATE_EXIT))
        return error_set(
            error, ERROR_NO_KVM, ENOSYS,
            "this KVM lacks KVM_CAP_MAX_VCPUS or KVM_CAP_IMMEDIATE_EXIT; use a newer kernel");

    int run_bytes = kvm_ioctl(kvm, kvm->fd, KVM_GET_VCPU_MMAP_SIZE, 0, error);
    if (run_bytes < 0)
        return run_bytes;
    kvm->run_bytes = (size_t)run_bytes;
    kvm->has_counters = kvm_capability(kvm, KVM_CAP_BINARY_STATS_FD);
    return arch_kvm_open(kvm, error);
}

int kvm_open(struct kvm *kvm, const char *path, int fd, const struct kvm_observer *observer,
             struct error *error)
{
    *kvm = (struct kvm){
        .fd = fd < 0 ? open(path, O_RDWR | O_CLOEXEC | O_NOCTTY) : fcntl(fd, F_DUPFD_CLOEXEC, 0),
        .observer = observer ? *observer : (struct kvm_observer){0},
    };
    if (fd >= 0)
        path = "the given descriptor";
    if (kvm->fd < 0)
        return explain_open_failure(path, error);

    int status = examine(kvm, path, error);
    if (status < 0)
        kvm_close(kvm);
    return status;
}

void kvm_close(struct kvm *kvm)
{
    free(kvm->arch);
    close_if_open(kvm->fd);
    *kvm = (struct kvm){.fd = -1};
}
