/* The probes that only x86 has. */
#include "bench/probes/catalogue.h"
#include "bench/probes/x86/interrupts.h"
#include "bench/probes/x86/rows.h"

const struct probe *const arch_probe_tables[] = {x86_exit_probes, x86_apic_probes,
                                                 x86_interrupt_probes, NULL};
