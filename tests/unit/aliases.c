/* Every test of kvm-unit-tests' two benchmarks, as of June 2026, has a counterpart. */
#include "bench/measure/aliases.h"

#include "tests/support/test.h"

/* Both also have "ipi", which is the name of our family. */
static const char vmexit[] =
    "cpuid vmcall wbinvd invd mov_from_cr8 mov_to_cr8 inl_from_pmtimer inl_from_qemu "
    "inl_from_kernel outl_to_kernel mov_dr tscdeadline_immed tscdeadline self_ipi_sti_nop "
    "self_ipi_sti_hlt self_ipi_tpr self_ipi_tpr_sti_nop self_ipi_tpr_sti_hlt "
    "x2apic_self_ipi_sti_nop x2apic_self_ipi_sti_hlt x2apic_self_ipi_tpr "
    "x2apic_self_ipi_tpr_sti_nop x2apic_self_ipi_tpr_sti_hlt ipi_halt ple_round_robin "
    "wr_kernel_gs_base wr_tsx_ctrl_msr wr_ibrs_msr wr_ibpb_msr wr_tsc_adjust_msr "
    "rd_tsc_adjust_msr toggle_cr0_wp toggle_cr4_pge pci-mem pci-io mmio-no-eventfd:pci-mem "
    "mmio-wildcard-eventfd:pci-mem mmio-datamatch-eventfd:pci-mem portio-no-eventfd:pci-io "
    "portio-wildcard-eventfd:pci-io portio-datamatch-eventfd:pci-io";
static const char micro_bench[] =
    "hyp_call mmio_read_user mmio_read_vgic eoi ipi_hw lpi timer_10ms";

static void assert_all_known(const char *names, const struct alias *aliases)
{
    while (*names) {
        size_t length = strcspn(names, " ");
        const struct alias *alias = aliases;

        while (alias->name && (strncmp(alias->name, names, length) != 0 || alias->name[length]))
            alias++;
        require(alias->name, "%.*s has no counterpart", (int)length, names);
        names += length + strspn(names + length, " ");
    }
}

TEST(every_test_of_vmexit_and_micro_bench_has_a_counterpart)
{
    assert_all_known(vmexit, x86_aliases);
    assert_all_known(micro_bench, arm64_aliases);
}
