/* What the monitor keeps about an x86 KVM and VM. */
#pragma once

#include "arch/x86/bits.h"
#include "arch/x86/topology/cpuid.h"
#include "vmm/arch.h"

struct arch_kvm {
    struct cpuid_table supported; /* the features that a guest can be given */
};

struct arch_vm {
    struct cpuid_table cpuid; /* rewritten for each vCPU in turn */
    uint64_t gdt, idt, task_segments;
};
