#include "arch/x86/host/features.h"

#include <asm/kvm_para.h>
#include <stdlib.h>
#include <string.h>

#include "arch/x86/bits.h"
#include "arch/x86/host/msr.h"
#include "arch/x86/topology/leaves.h"

_Static_assert(sizeof(struct cpuid_leaf) == sizeof(struct kvm_cpuid_entry2) &&
                   offsetof(struct cpuid_table, leaves) == offsetof(struct kvm_cpuid2, entries) &&
                   KVM_CPUID_FLAG_SIGNIFCANT_INDEX == true,
               "a CPUID table cannot be handed to KVM as it is");

int arch_kvm_open(struct kvm *kvm, struct error *error)
{
    kvm->arch = malloc(sizeof(*kvm->arch));
    if (!kvm->arch)
        return error_no_memory(error);

    struct cpuid_table *table = &kvm->arch->supported;
    table->count = CPUID_MAX_LEAVES;
    table->padding = 0;
    TRY(kvm_ioctl(kvm, kvm->fd, KVM_GET_SUPPORTED_CPUID, table, error));

    /* KVM emulates the deadline timer, but older kernels announce it only as a capability. */
    struct cpuid_leaf *features = cpuid_find(table, LEAF_FEATURES, 0);
    if (features && kvm_capability(kvm, KVM_CAP_TSC_DEADLINE_TIMER))
        features->ecx |= FEATURES_ECX_TSC_DEADLINE;
    if (features)
        features->ecx |= FEATURES_ECX_HYPERVISOR;
    return 0;
}

static struct cpuid_leaf supported_subleaf(const struct kvm *kvm, uint32_t function, uint32_t index)
{
    const struct cpuid_leaf *leaf = cpuid_find(&kvm->arch->supported, function, index);

    return leaf ? *leaf : (struct cpuid_leaf){0};
}

static struct cpuid_leaf supported(const struct kvm *kvm, uint32_t function)
{
    return supported_subleaf(kvm, function, 0);
}

static bool offers_paravirtual(const struct kvm *kvm, unsigned feature)
{
    return supported(kvm, KVM_CPUID_FEATURES).eax & 1U << feature;
}

static uint64_t arch_capabilities(const struct kvm *kvm)
{
    uint64_t value = 0;
    struct error ignored;

    if (supported(kvm, LEAF_MORE_FEATURES).edx & MORE_FEATURES_EDX_ARCH_CAPABILITIES)
        x86_get_msr(kvm, kvm->fd, MSR_IA32_ARCH_CAPABILITIES, &value, &ignored);
    return value;
}

bool x86_has(const struct kvm *kvm, enum x86_feature feature)
{
    bool spec_ctrl = supported(kvm, LEAF_MORE_FEATURES).edx & MORE_FEATURES_EDX_SPEC_CTRL;

    switch (feature) {
    case X86_NX:
        return supported(kvm, LEAF_EXTENDED_FEATURES).edx & EXTENDED_EDX_NX;
    case X86_X2APIC:
        return supported(kvm, LEAF_FEATURES).ecx & FEATURES_ECX_X2APIC;
    case X86_TSC_DEADLINE:
        return supported(kvm, LEAF_FEATURES).ecx & FEATURES_ECX_TSC_DEADLINE;
    case X86_PCID:
        return supported(kvm, LEAF_FEATURES).ecx & FEATURES_ECX_PCID;
    case X86_INVPCID:
        return supported(kvm, LEAF_MORE_FEATURES).ebx & MORE_FEATURES_EBX_INVPCID;
    case X86_TSC_ADJUST:
        return supported(kvm, LEAF_MORE_FEATURES).ebx & MORE_FEATURES_EBX_TSC_ADJUST;
    case X86_IBRS:
        return spec_ctrl || supported(kvm, LEAF_SIZES).ebx & SIZES_EBX_IBRS;
    case X86_ENHANCED_IBRS:
        return spec_ctrl && arch_capabilities(kvm) & ARCH_CAP_IBRS_ALL;
    case X86_BHI_DIS_S:
        return supported_subleaf(kvm, LEAF_MORE_FEATURES, 2).edx & MORE_FEATURES_2_EDX_BHI_CTRL &&
               !(arch_capabilities(kvm) & ARCH_CAP_BHI_NO);
    case X86_IBPB:
        return spec_ctrl || supported(kvm, LEAF_SIZES).ebx & SIZES_EBX_IBPB;
    case X86_TSX_CTRL:
        return arch_capabilities(kvm) & ARCH_CAP_TSX_CTRL;
    case X86_PV_UNHALT:
        return offers_paravirtual(kvm, KVM_FEATURE_PV_UNHALT);
    case X86_PV_SCHED_YIELD:
        return offers_paravirtual(kvm, KVM_FEATURE_PV_SCHED_YIELD);
    case X86_PV_TLB_FLUSH:
        return offers_paravirtual(kvm, KVM_FEATURE_STEAL_TIME) &&
               offers_paravirtual(kvm, KVM_FEATURE_PV_TLB_FLUSH);
    case X86_PV_SEND_IPI:
        return offers_paravirtual(kvm, KVM_FEATURE_PV_SEND_IPI);
    }
    return false;
}

void x86_choose_features(struct vm *vm)
{
    const struct cpuid_table *offered = &vm->kvm->arch->supported;

    memcpy(&vm->arch->cpuid, offered,
           offsetof(struct cpuid_table, leaves) + offered->count * sizeof(*offered->leaves));

    /* Older kernels turn AVIC off for a VM that is so much as offered SVM or the x2APIC. */
    struct cpuid_leaf *extensions = cpuid_find(&vm->arch->cpuid, LEAF_EXTENDED_FEATURES, 0);
    struct cpuid_leaf *features = cpuid_find(&vm->arch->cpuid, LEAF_FEATURES, 0);
    if (extensions)
        extensions->ecx &= ~EXTENDED_ECX_SVM;
    if (features && vm->config.arch_features & X86_FEATURE_XAPIC_ONLY)
        features->ecx &= ~FEATURES_ECX_X2APIC;

    struct cpuid_leaf *more = cpuid_find(&vm->arch->cpuid, LEAF_MORE_FEATURES, 0);
    if (more && vm->config.arch_features & X86_FEATURE_NO_INVPCID)
        more->ebx &= ~MORE_FEATURES_EBX_INVPCID;
    if (features && vm->config.disabled_exits & DISABLE_MWAIT)
        features->ecx |= FEATURES_ECX_MONITOR;

    struct cpuid_leaf *paravirtual = cpuid_find(&vm->arch->cpuid, KVM_CPUID_FEATURES, 0);
    if (!paravirtual)
        return;
    /* A kick cannot wake a vCPU that halts without an exit. */
    if (vm->config.disabled_exits & DISABLE_HLT ||
        vm->config.arch_features & X86_FEATURE_NO_PV_UNHALT)
        paravirtual->eax &= ~(1U << KVM_FEATURE_PV_UNHALT);
    if (vm->config.arch_features & X86_FEATURE_NO_PV_FLUSH)
        paravirtual->eax &= ~(1U << KVM_FEATURE_PV_TLB_FLUSH);
    /* Linux leaves APIC IDs above 255 offline unless it believes that interrupts can reach them. */
    paravirtual->eax |= 1U << KVM_FEATURE_MSI_EXT_DEST_ID;
}

int x86_set_cpuid(struct vcpu *vcpu, struct error *error)
{
    struct cpuid_table *table = &vcpu->vm->arch->cpuid;

    TRY(cpuid_apply_topology(table, &vcpu->vm->config.topology, vcpu->index, error));
    return kvm_ioctl(vcpu->vm->kvm, vcpu->fd, KVM_SET_CPUID2, table, error);
}

bool x86_withholds_amx(const struct kvm *kvm)
{
    const struct cpuid_leaf *offered = cpuid_find(&kvm->arch->supported, LEAF_XSAVE, 0);
    uint32_t host, high;

    if (!offered || !offered->eax)
        return false;
    __asm__ volatile("xgetbv" : "=a"(host), "=d"(high) : "c"(0));
    return (host & XCR0_AMX) && (offered->eax & XCR0_AMX) != XCR0_AMX;
}
