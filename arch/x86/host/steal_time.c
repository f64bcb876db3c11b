/* KVM's own record of a vCPU's absences, which also carries upstream's paravirtual TLB flush. */
#include <asm/kvm_para.h>

#include "arch/x86/host/features.h"
#include "arch/x86/host/msr.h"
#include "vmm/arch.h"

_Static_assert(offsetof(struct abi_steal_time, preempted) ==
                       offsetof(struct kvm_steal_time, preempted) &&
                   sizeof(struct abi_steal_time) == sizeof(struct kvm_steal_time) &&
                   ABI_STEAL_PREEMPTED == KVM_VCPU_PREEMPTED &&
                   ABI_STEAL_FLUSH_TLB == KVM_VCPU_FLUSH_TLB,
               "the guest's view of the record is not KVM's");

int arch_register_steal_time(const struct vcpu *vcpu, uint64_t address, struct error *error)
{
    int status = x86_set_msr(vcpu, MSR_KVM_STEAL_TIME, address | KVM_MSR_ENABLED, error);

    if (status < 0 && error->kind == ERROR_UNSUPPORTED)
        return error_unsupported(error, "needs steal time, which this KVM lacks");
    return status;
}

int arch_check_steal_time_flush(const struct kvm *kvm, struct error *error)
{
    if (x86_has(kvm, X86_PV_TLB_FLUSH))
        return 0;
    return error_unsupported(error, "needs KVM_FEATURE_PV_TLB_FLUSH, which this KVM lacks");
}
