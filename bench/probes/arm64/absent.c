/* x86's best-known probes, which are skipped here with a pointer to their counterparts. */
#include "bench/probes/arm64/rows.h"

#define X86_ONLY(name, what, counterpart) ONLY_ON("x86", name, what, "arm64 is " counterpart)

const struct probe arm64_absent_probes[] = {
    X86_ONLY("exit.cpuid", "CPUID", "exit.sysreg"),
    X86_ONLY("exit.pio", "a port write", "exit.mmio"),
    X86_ONLY("exit.msr", "a read of an MSR", "exit.sysreg"),
    X86_ONLY("exit.fastpath", "an exit on KVM's fast path", "exit.hypercall"),
    X86_ONLY("hlt.user", "a halt answered by the monitor", "hlt.timer: WFI never leaves KVM"),
    X86_ONLY("ipi.nmi", "an NMI for another vCPU", "ipi.running"),
    {0},
};
