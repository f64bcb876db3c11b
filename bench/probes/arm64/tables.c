/* The probes that only arm64 has. */
#include "bench/probes/arm64/interrupts.h"
#include "bench/probes/arm64/rows.h"
#include "bench/probes/catalogue.h"

const struct probe *const arch_probe_tables[] = {arm64_exit_probes,      arm64_event_probes,
                                                 arm64_interrupt_probes, arm64_tlb_probes,
                                                 arm64_absent_probes,    NULL};
