/* KVM's own record of a vCPU's absences, which also carries upstream's paravirtual TLB flush. */
#include <asm/kvm_para.h>

#include "arch/x86/host/features.h"
#include "vmm/arch.h"

_Static_assert(offsetof(struct abi_steal_time, preempted) ==
                       offsetof(struct kvm_steal_time, preempted) &&
                   sizeof(struct abi_steal_time) == sizeof(struct kvm_steal_time) &&
                   ABI_STEAL_PREEMPTED == KVM_VCPU_PREEMPTED &&
                   ABI_STEAL_FLUSH_TLB == KVM_VCPU_FLUSH_TLB,
               "the guest's view of the record is not KVM's");

int arch_register_steal_time(const struct vcpu *vcpu, uint64_t address, struct error *error)
{
    union one_msr buffer = {.room = {0}};

    buffer.list.nmsrs = 1;
    buffer.list.entries[0].index = MSR_KVM_STEAL_TIME;
    buffer.list.entries[0].data = address | KVM_MSR_ENABLED;

    int written = kvm_ioctl(vcpu->vm->kvm, vcpu->fd, KVM_SET_MSRS, &buffer, error);
    return written ? written : error_unsupported(error, "needs steal time, which this KVM lacks");
}

int arch_check_steal_time_flush(const struct kvm *kvm, struct error *error)
{
    if (x86_has(kvm, X86_PV_TLB_FLUSH))
        return 0;
    return error_unsupported(error, "needs KVM_FEATURE_PV_TLB_FLUSH, which this KVM lacks");
}
