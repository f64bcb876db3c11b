/* CPUID: what KVM can offer, and what a VM is given. */
#pragma once

#include "arch/x86/host/state.h"

enum x86_feature {
    X86_NX,
    X86_X2APIC,
    X86_TSC_DEADLINE,
    X86_PCID,
    X86_INVPCID,
    X86_TSC_ADJUST,
    X86_IBRS,
    X86_ENHANCED_IBRS,
    X86_BHI_DIS_S, /* and the processor needs it */
    X86_IBPB,
    X86_TSX_CTRL,
    X86_PV_SEND_IPI,
    X86_PV_UNHALT,
    X86_PV_SCHED_YIELD,
    X86_PV_TLB_FLUSH, /* with the steal-time record that carries it */
};

/* Whether KVM can give a guest this feature. */
bool x86_has(const struct kvm *kvm, enum x86_feature feature);
/* Whether the host's XCR0 has AMX and a guest's cannot. KVM then switches XCR0 at every exit. */
bool x86_withholds_amx(const struct kvm *kvm);
/* Sets vm->arch->cpuid to the features that this VM gets. */
void x86_choose_features(struct vm *vm);
int x86_set_cpuid(struct vcpu *vcpu, struct error *error);
