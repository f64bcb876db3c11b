/* The test names of kvm-unit-tests' arm/micro-bench.c, old and new. Its "ipi" is our family. */
#include "bench/probes/catalogue.h"

const struct alias arch_aliases[] = {
    {"hvc", "exit.hypercall"},
    {"hyp_call", "exit.hypercall"},
    {"vmcall", "exit.hypercall"}, /* x86's name for the same test */
    {"mmio_read_user", "exit.mmio-read"},
    {"mmio_read_vgic", "exit.mmio-kernel"},
    {"eoi", "exit.eoi-spurious"},
    {"ipi_hw", "ipi.running", "sgi=direct"},
    {"timer_10ms", "ipi.timer-lateness", "ahead=10ms"},
    {0},
};
