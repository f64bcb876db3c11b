#include "arch/x86/host/tsc.h"

#include "vmm/arch.h"

bool x86_tsc_offset(const struct vcpu *vcpu, int64_t *offset)
{
    struct kvm_device_attr attribute = {0, KVM_VCPU_TSC_CTRL, KVM_VCPU_TSC_OFFSET,
                                        (uintptr_t)offset};
    struct error ignored;

    return kvm_ioctl(vcpu->vm->kvm, vcpu->fd, KVM_GET_DEVICE_ATTR, &attribute, &ignored) == 0;
}

/* Where the kernel cannot say, the guest's check of cause and effect stands alone. */
bool arch_counters_agree(const struct vcpu *a, const struct vcpu *b)
{
    int64_t first = 0, second = 0;

    x86_tsc_offset(a, &first);
    x86_tsc_offset(b, &second);
    return first == second;
}
