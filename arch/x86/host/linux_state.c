#include "arch/x86/host/linux_state.h"

#include "arch/x86/host/features.h"
#include "arch/x86/host/msr.h"

/* Linux's values, which are a Linux host's too. */
#define LINUX_STAR 0x0023001000000000ULL
#define LINUX_FMASK 0x257fd5

int x86_set_linux_state(const struct vcpu *vcpu, struct kvm_sregs *sregs, struct error *error)
{
    const struct kvm *kvm = vcpu->vm->kvm;

    sregs->efer |= EFER_SCE | (x86_has(kvm, X86_NX) ? EFER_NX : 0);
    TRY(x86_set_msr(vcpu, MSR_STAR, LINUX_STAR, error));
    TRY(x86_set_msr(vcpu, MSR_FMASK, LINUX_FMASK, error));
    if (!x86_has(kvm, X86_ENHANCED_IBRS))
        return 0;

    /* With enhanced IBRS, Linux sets SPEC_CTRL once and leaves it so. */
    uint64_t against_bhi = x86_has(kvm, X86_BHI_DIS_S) ? SPEC_CTRL_BHI_DIS_S : 0;
    return x86_set_msr(vcpu, MSR_IA32_SPEC_CTRL, SPEC_CTRL_IBRS | against_bhi, error);
}
