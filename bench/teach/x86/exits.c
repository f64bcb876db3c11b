/* Which instruction an x86 exit is to be blamed on. */
#include <fnmatch.h>

#include "bench/teach/arch.h"

/* KVM's fast path for ports leaves RIP at the instruction; its emulator moves on after a write. */
enum cause arch_cause_of_return(const struct vcpu *vcpu, const struct code *code, uint64_t pc)
{
    const struct kvm_run *run = vcpu->run;
    struct instruction next = code_at(code, pc);

    switch (run->exit_reason) {
    case KVM_EXIT_IO:
        return run->io.direction == KVM_EXIT_IO_IN || instruction_is(&next, "out*")
                   ? CAUSE_AT_PC
                   : CAUSE_BEFORE_PC;
    case KVM_EXIT_MMIO:
        return run->mmio.is_write ? CAUSE_BEFORE_PC : CAUSE_AT_PC;
    case KVM_EXIT_HLT:
        return CAUSE_BEFORE_PC;
    default:
        return CAUSE_AT_PC;
    }
}

/* VMX's names are in capitals and SVM's are not. Most exits are faults, and a few are traps. */
enum cause arch_cause_of_exit(const char *reason)
{
    static const char *const traps =
        "@(APIC_WRITE|EOI_INDUCED|TPR_BELOW_THRESHOLD|avic_incomplete_ipi|write_cr*_trap)";
    static const char *const events = "@(EXTERNAL_INTERRUPT|*_WINDOW|PREEMPTION_TIMER|INIT_SIGNAL|"
                                      "PML_FULL|interrupt|vintr|nmi|smi|init)";

    if (!fnmatch(events, reason, FNM_EXTMATCH))
        return CAUSE_ELSEWHERE;
    return fnmatch(traps, reason, FNM_EXTMATCH) ? CAUSE_AT_PC : CAUSE_BEFORE_PC;
}
