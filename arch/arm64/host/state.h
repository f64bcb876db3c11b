/* What the monitor keeps about an arm64 VM. */
#pragma once

#include "arch/arm64/bits.h"
#include "arch/arm64/topology/device_tree.h"
#include "vmm/arch.h"

struct arch_vm {
    struct arm64_machine machine;
    struct kvm_vcpu_init target; /* the host's own kind of processor */
};

/* The id of a member of struct user_pt_regs, for KVM_GET_ONE_REG and KVM_SET_ONE_REG. */
#define CORE_REGISTER(member) \
    (KVM_REG_ARM64 | KVM_REG_SIZE_U64 | KVM_REG_ARM_CORE | KVM_REG_ARM_CORE_REG(regs.member))
