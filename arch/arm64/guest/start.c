/* Start-up. The first vCPU reads the device tree, and starts the others. */
#include "guest/runtime.h"

#define OWN_MAIR                                            \
    (MAIR_ATTR(ARM64_ATTR_NORMAL, MAIR_NORMAL_WRITE_BACK) | \
     MAIR_ATTR(ARM64_ATTR_DEVICE, MAIR_DEVICE_NGNRE))
#define OWN_TCR                                                                                  \
    (TCR_T0SZ_48_BITS | TCR_IRGN0_WRITE_BACK | TCR_ORGN0_WRITE_BACK | TCR_SH0_INNER | TCR_EPD1 | \
     TCR_TG1_4K)
#define OWN_SCTLR (SCTLR_RES1 | SCTLR_M | SCTLR_C | SCTLR_I | SCTLR_SA | SCTLR_SA0 | SCTLR_NTWE)

_Static_assert(ABI_MAX_VCPUS - 1 <= ARM64_ENTRY_INDEX_MASK, "an index must fit the entry's x0");

void arm64_entry(void);

/*
 * PSCI resets a vCPU as it starts it, so the monitor cannot switch the MMU on beforehand. Until it
 * is on, only this code and its constants are read, and KVM cleans a page's cache lines when it
 * first maps it.
 */
/* clang-format off */
__asm__(
    ".text\n"
    FUNCTION(arm64_entry)
    "    ldr x1, =vectors\n"
    "    msr vbar_el1, x1\n"
    "    ldr x1, =" NUMBER(OWN_MAIR) "\n"
    "    msr mair_el1, x1\n"

    /* Physical addresses as wide as the processor's, up to what these tables can hold. */
    "    mrs x2, id_aa64mmfr0_el1\n"
    "    and x2, x2, " NUMBER(MMFR0_PARANGE_MASK) "\n"
    "    mov x3, " NUMBER(PARANGE_48_BITS) "\n"
    "    cmp x2, x3\n"
    "    csel x2, x2, x3, lo\n"
    "    ldr x1, =" NUMBER(OWN_TCR) "\n"
    "    bfi x1, x2, " NUMBER(TCR_IPS_SHIFT) ", " NUMBER(TCR_IPS_BITS) "\n"
    "    msr tcr_el1, x1\n"

    "    and x1, x0, ~" NUMBER(ARM64_ENTRY_INDEX_MASK) "\n"
    "    orr x1, x1, " NUMBER(OWN_ASID << ASID_SHIFT) "\n"
    "    msr ttbr0_el1, x1\n"
    "    isb\n"
    "    tlbi vmalle1\n"
    "    dsb nsh\n"
    "    ldr x1, =" NUMBER(OWN_SCTLR) "\n"
    "    msr sctlr_el1, x1\n"
    "    isb\n"

    "    and x0, x0, " NUMBER(ARM64_ENTRY_INDEX_MASK) "\n"
    "    mov x1, " NUMBER(ABI_CPU_BYTES) "\n"
    "    mov x2, " NUMBER(ABI_CPUS_BASE) "\n"
    "    madd x0, x0, x1, x2\n"
    "    mov x1, " NUMBER(ABI_KERNEL_STACK_TOP) "\n"
    "    add sp, x0, x1\n"
    "    b arch_start\n"
    ".ltorg\n");
/* clang-format on */

static void start_other_cpus(void)
{
    uint64_t page_tables = read_sysreg(ttbr0_el1) & ~(OWN_ASID << ASID_SHIFT);

    dsb(ishst); /* they read `machine` and their `position` */
    for (uint32_t index = 1; index < machine.cpus; index++) {
        int64_t status = hypercall(PSCI_CPU_ON_64, cpu_at(index)->abi.position.hw_id,
                                   (uint64_t)arm64_entry, page_tables | index);

        guest_assert(status == 0, (uint64_t)status);
    }
}

void arch_start(struct cpu *cpu)
{
    uint64_t mpidr = read_sysreg(mpidr_el1) & MPIDR_AFFINITY_MASK;

    if (cpu->abi.index == 0) {
        discover_machine();
        if (boot->has_irqchip)
            gic_start_distributor();
        start_other_cpus();
    }
    guest_assert(mpidr == cpu->abi.position.hw_id, mpidr);
    write_sysreg(cntkctl_el1, CNTKCTL_EL0VCTEN);
    timer_cancel();
    if (boot->has_irqchip)
        gic_start_cpu(&cpu->abi);
    guest_start(cpu);
}

/* The TLB is always tagged, and arm64_entry has set the ASID. */
void arch_prepare_tlb(struct cpu *cpu)
{
    (void)cpu;
}
