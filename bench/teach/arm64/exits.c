/* Which instruction an arm64 exit is to be blamed on. */
#include <fnmatch.h>

#include "bench/teach/arch.h"

/* KVM moves past a load or store only when the monitor has answered it. */
enum cause arch_cause_of_return(const struct vcpu *vcpu, const struct code *code, uint64_t pc)
{
    (void)vcpu, (void)code, (void)pc;
    return CAUSE_AT_PC;
}

/* HVC is a call, so its return address is the next instruction. */
enum cause arch_cause_of_exit(const char *reason)
{
    if (!fnmatch("@(IRQ|SERROR)", reason, FNM_EXTMATCH))
        return CAUSE_ELSEWHERE;
    return fnmatch("HVC*", reason, 0) ? CAUSE_AT_PC : CAUSE_BEFORE_PC;
}
