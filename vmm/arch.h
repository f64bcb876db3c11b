/* What an architecture provides to the monitor, in the order that a VM's life needs it. */
#pragma once

#include "vmm/state.h"

/* The free-running counter that the guest reads too, apart from an offset. */
static inline uint64_t host_counter(void);
#include "host/inline.h"

/* Sets kvm->arch, as one allocation, if there is anything to keep. */
int arch_kvm_open(struct kvm *kvm, struct error *error);

/* Refuses, as ERROR_INPUT or ERROR_UNSUPPORTED, a VM that cannot be built here. */
int arch_check(const struct kvm *kvm, const struct vm_config *config, struct error *error);

/* The argument of KVM_CREATE_VM. */
unsigned long arch_vm_type(const struct kvm *kvm, const struct vm_config *config);

/* The APIC ID or MPIDR that a vCPU gets, and the argument of KVM_CREATE_VCPU. */
uint64_t arch_hw_id(const struct vm *vm, uint32_t vcpu);
uint64_t arch_vcpu_id(const struct vm *vm, uint32_t vcpu);

/* Both architectures walk four levels of 512 entries. Level 0 holds small pages, level 1 large. */
enum mapping {
    MAP_TABLE,
    MAP_CODE,
    MAP_DATA,
    MAP_ARENA,
    MAP_DEVICE
};
uint64_t arch_page_entry(uint64_t address, unsigned level, enum mapping mapping);

/* With memory in place and no vCPU yet. May set vm->arch, as one allocation. */
int arch_vm_prepare(struct vm *vm, struct error *error);
/* Gives a new vCPU its features, and leaves it as a reset would. */
int arch_vcpu_prepare(struct vcpu *vcpu, struct error *error);

/* Adds the tables that the embedded guest expects to its image and page tables. */
int arch_payload_load(struct vm *vm, struct error *error);
/* Readies the vCPU to reach the image's entry, in kernel mode, with its abi_cpu as argument. */
int arch_payload_set_entry(struct vcpu *vcpu, struct error *error);

/* With every vCPU prepared. Sets vm->counter_hz. */
int arch_vm_finish(struct vm *vm, struct error *error);

/* Makes a GSI interrupt this vCPU, and returns the GSI. */
int arch_route_device_interrupt(const struct vcpu *vcpu, struct error *error);

/* With the VM stopped: false if KVM gives these two vCPUs different counters. */
bool arch_counters_agree(const struct vcpu *a, const struct vcpu *b);

/* Answers an exit that only this architecture has. EXIT_FAULT means that it knows no such exit. */
enum exit_type arch_handle_exit(struct vcpu *vcpu);

/* Where a parked vCPU stands, and whether it waits there for an interrupt. */
int arch_vcpu_whereabouts(const struct vcpu *vcpu, uint64_t *pc, bool *halted, struct error *error);

/* Appends an exception's name and cause to `text`. */
void arch_describe_fault(const struct abi_failure *failure, char *text, size_t size);
/* Names the registers that the guest saved with it. */
void arch_saved_registers(const struct abi_failure *failure, struct registers *registers);

/* Has KVM keep its own record of the vCPU's stolen time at `address`. */
int arch_register_steal_time(const struct vcpu *vcpu, uint64_t address, struct error *error);
/* ERROR_UNSUPPORTED unless a guest can ask for a TLB flush through that record. */
int arch_check_steal_time_flush(const struct kvm *kvm, struct error *error);
