/* KVM's tracepoints and the guest's counter on x86. */
#include <string.h>

#include "arch/x86/host/x86.h"
#include "bench/trace/arch.h"

#define ISA_VMX 1 /* kvm_exit's first table is for VMX, and its second for SVM, which is 2 */
#define VMX_BASIC_EXIT_REASON 0xffff

const struct tracepoint_names arch_tracepoints = {
    .exit_class = "isa",
    .exit_code = "exit_reason",
    .exit_pc = "guest_rip",
    .interrupt = "kvm_apic_accept_irq",
    .interrupt_vcpu = "apicid",
};

struct exit_symbol arch_exit_symbol(uint64_t exit_class, uint64_t exit_code)
{
    return (struct exit_symbol){(unsigned)(exit_class - ISA_VMX),
                                exit_class == ISA_VMX ? exit_code & VMX_BASIC_EXIT_REASON
                                                      : exit_code};
}

const char *arch_register_exit_filter(const char *backend)
{
    return strcmp(backend, "svm") ? "exit_reason == 32" : "exit_reason == 0x7c && info1 == 1";
}

bool arch_counter_offset(const struct vcpu *vcpu, struct offset_bounds *bounds)
{
    int64_t offset = 0;

    if (!x86_tsc_offset(vcpu, &offset))
        return false;
    *bounds = (struct offset_bounds){offset, offset};
    return true;
}
