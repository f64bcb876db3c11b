#include "bench/measure/aliases.h"

#define SELF_IPI "ipi.self-masked"

const struct alias x86_aliases[] = {
    {"cpuid", "exit.cpuid"},
    {"vmcall", "exit.hypercall"},
    {"hvc", "exit.hypercall"}, /* arm64's name for the same test */
    {"wbinvd", "exit.wbinvd"},
    {"invd", "exit.invd"},
    {"mov_from_cr8", "exit.cr8-read"},
    {"mov_to_cr8", "exit.cr8-write"},
    {"inl_from_pmtimer", "exit.pm-timer"},
    {"inl_from_qemu", "exit.pio-read"},
    {"inl_from_kernel", "exit.pio-kernel-read"},
    {"outl_to_kernel", "exit.pio-kernel"},
    {"mov_dr", "exit.debug-register"},
    {"tscdeadline_immed", "ipi.timer", "ahead=0"},
    {"tscdeadline", "ipi.timer"},
    {"self_ipi_sti_nop", SELF_IPI},
    {"self_ipi_sti_hlt", SELF_IPI, "halt=on"},
    {"self_ipi_tpr", SELF_IPI, "tpr=on sti=off"},
    {"self_ipi_tpr_sti_nop", SELF_IPI, "tpr=on"},
    {"self_ipi_tpr_sti_hlt", SELF_IPI, "tpr=on halt=on"},
    {"x2apic_self_ipi_sti_nop", SELF_IPI, "via-msr=on"},
    {"x2apic_self_ipi_sti_hlt", SELF_IPI, "via-msr=on halt=on"},
    {"x2apic_self_ipi_tpr", SELF_IPI, "via-msr=on tpr=on sti=off"},
    {"x2apic_self_ipi_tpr_sti_nop", SELF_IPI, "via-msr=on tpr=on"},
    {"x2apic_self_ipi_tpr_sti_hlt", SELF_IPI, "via-msr=on tpr=on halt=on"},
    {"ipi_halt", "ipi.halted"},
    {"ipi+halt", "ipi.halted"},
    {"ple_round_robin", "lock.round-robin"},
    {"ple-round-robin", "lock.round-robin"},
    {"wr_kernel_gs_base", "exit.msr-gs-base"},
    {"wr_tsx_ctrl_msr", "exit.msr-tsx-ctrl"},
    {"wr_ibrs_msr", "exit.msr-ibrs"},
    {"wr_ibpb_msr", "exit.msr-ibpb"},
    {"wr_tsc_adjust_msr", "exit.msr-write"},
    {"rd_tsc_adjust_msr", "exit.msr"},
    {"toggle_cr0_wp", "exit.cr0"},
    {"toggle_cr4_pge", "exit.cr4"},
    {"mmio-no-eventfd:pci-mem", "exit.mmio"},
    {"mmio-wildcard-eventfd:pci-mem", "exit.eventfd"},
    {"mmio-datamatch-eventfd:pci-mem", "exit.eventfd", "match=data"},
    {"portio-no-eventfd:pci-io", "exit.pio"},
    {"portio-wildcard-eventfd:pci-io", "exit.eventfd", "bus=port"},
    {"portio-datamatch-eventfd:pci-io", "exit.eventfd", "bus=port match=data"},
    {"pci-mem", "exit.eventfd"}, /* their command line's name for each three */
    {"pci-io", "exit.eventfd", "bus=port"},
    {0},
};

const struct alias arm64_aliases[] = {
    {"hvc", "exit.hypercall"},
    {"hyp_call", "exit.hypercall"},
    {"vmcall", "exit.hypercall"}, /* x86's name for the same test */
    {"mmio_read_user", "exit.mmio-read"},
    {"mmio_read_vgic", "exit.mmio-kernel"},
    {"eoi", "exit.eoi-spurious"},
    {"ipi_hw", "ipi.running", "sgi=direct"},
    {"lpi", "ipi.lpi"},
    {"timer_10ms", "ipi.timer-lateness", "ahead=10ms"},
    {0},
};
