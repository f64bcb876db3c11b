/* KVM's own record of a vCPU's absences: on arm64 it holds the stolen time and nothing else. */
#include "vmm/arch.h"

int arch_register_steal_time(const struct vcpu *vcpu, uint64_t address, struct error *error)
{
    struct kvm_device_attr attribute = {0, KVM_ARM_VCPU_PVTIME_CTRL, KVM_ARM_VCPU_PVTIME_IPA,
                                        (uintptr_t)&address};

    if (!kvm_capability(vcpu->vm->kvm, KVM_CAP_STEAL_TIME))
        return error_unsupported(error, "needs steal time, which this KVM lacks");
    return kvm_ioctl(vcpu->vm->kvm, vcpu->fd, KVM_SET_DEVICE_ATTR, &attribute, error);
}

int arch_check_steal_time_flush(const struct kvm *kvm, struct error *error)
{
    (void)kvm;
    return error_unsupported(error, "KVM has no paravirtual TLB flush on arm64, where the "
                                    "hardware broadcasts invalidations");
}
