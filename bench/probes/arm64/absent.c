/* x86's best-known probes, so that a script written there gets a skip and a pointer, not an error.
 */
#include "bench/probes/arm64/rows.h"

static bool never(const struct job *job)
{
    (void)job;
    return false;
}

#define X86_ONLY(name, what, counterpart)                                                      \
    {                                                                                          \
        name, what ", which only x86 has",                                                     \
            .only_when_named = true, .user_roles = SENDERS,                                    \
            .needs = {                                                                         \
                &(const struct need){"x86; its counterpart on arm64 is " counterpart, never}}, \
    }

const struct probe arm64_absent_probes[] = {
    X86_ONLY("exit.cpuid", "CPUID", "exit.sysreg"),
    X86_ONLY("exit.pio", "a port write", "exit.mmio"),
    X86_ONLY("exit.msr", "a read of an MSR", "exit.sysreg"),
    X86_ONLY("hlt.user", "a halt answered by the monitor", "hlt.timer: WFI never leaves KVM"),
    {0},
};
