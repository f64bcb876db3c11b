#include "bench/watch/names.h"

#include <string.h>

#include "bench/probes/catalogue.h"

#define PORT(first, last) DETAIL_PORT, first, last
#define MSR(number) DETAIL_MSR, number, number
#define SYSREG_ISS(op0, op1, crn, crm, op2) \
    ((op0) << 20 | (op2) << 17 | (op1) << 14 | (crn) << 10 | (crm) << 1)
#define SYSREG(...) DETAIL_SYSREG, SYSREG_ISS(__VA_ARGS__), SYSREG_ISS(__VA_ARGS__)

/* A row with no probe leaves that to the exit's reason. The first row that matches counts. */
static const struct known {
    enum detail_kind kind;
    uint64_t first, last;
    const char *name, *probe;
} known[] = {
    {PORT(0x20, 0x21), "PIC", "exit.pio-kernel"},
    {PORT(0xa0, 0xa1), "PIC", "exit.pio-kernel"},
    {PORT(0x40, 0x43), "PIT"},
    {PORT(0x60, 0x64), "keyboard controller"},
    {PORT(0x70, 0x71), "RTC"},
    {PORT(0x80, 0x80), "I/O delay"},
    {PORT(0x170, 0x177), "IDE"},
    {PORT(0x1f0, 0x1f7), "IDE"},
    {PORT(0x3c0, 0x3df), "VGA"},
    {PORT(0x3f8, 0x3ff), "serial port"},
    {PORT(0x608, 0x608), "ACPI PM timer", "exit.pm-timer"},
    {PORT(0xb008, 0xb008), "ACPI PM timer", "exit.pm-timer"},
    {PORT(0xcf8, 0xcff), "PCI configuration"},
    {MSR(0x10), "TSC"},
    {MSR(0x1b), "APIC base"},
    {MSR(0x3b), "TSC adjust"},
    {MSR(0x48), "SPEC_CTRL", "exit.msr-ibrs"},
    {MSR(0x49), "PRED_CMD (IBPB)", "exit.msr-ibpb"},
    {MSR(0x122), "TSX_CTRL", "exit.msr-tsx-ctrl"},
    {MSR(0x1d9), "DEBUGCTL"},
    {MSR(0x38f), "PMU control"},
    {MSR(0x6e0), "TSC deadline (timer)", "ipi.timer"},
    {MSR(0x808), "TPR"},
    {MSR(0x80b), "EOI", "exit.eoi"},
    {MSR(0x830), "ICR (IPI)", "ipi.halted"},
    {MSR(0x838), "APIC timer", "ipi.timer-oneshot"},
    {MSR(0x83f), "self IPI", "ipi.self"},
    {DETAIL_MSR, 0x800, 0x8ff, "x2APIC"},
    {MSR(0x40000020), "Hyper-V reference time"},
    {MSR(0x40000070), "Hyper-V EOI", "exit.eoi"},
    {MSR(0x40000071), "Hyper-V ICR (IPI)", "ipi.halted"},
    {DETAIL_MSR, 0x400000b0, 0x400000b7, "Hyper-V synthetic timer"},
    {DETAIL_MSR, 0x4b564d00, 0x4b564dff, "KVM paravirtual"},
    {DETAIL_MSR, 0xc0010200, 0xc001020b, "PMU"},
    {DETAIL_MMIO, 0xfec00000, 0xfec00fff, "I/O APIC", "exit.mmio-kernel"},
    {DETAIL_MMIO, 0xfed00000, 0xfed003ff, "HPET"},
    {DETAIL_MMIO, 0xfee000b0, 0xfee000b0, "EOI", "exit.eoi"},
    {DETAIL_MMIO, 0xfee00300, 0xfee00310, "ICR (IPI)", "ipi.halted"},
    {DETAIL_MMIO, 0xfee00000, 0xfee00fff, "local APIC", "exit.mmio-kernel"},
    {DETAIL_MMIO, 0, UINT64_MAX, NULL, "exit.mmio"},
    {SYSREG(3, 0, 12, 11, 5), "ICC_SGI1R_EL1 (IPI)", "ipi.halted"},
    {SYSREG(3, 0, 12, 11, 1), "ICC_DIR_EL1"},
    {SYSREG(3, 3, 14, 0, 1), "CNTPCT_EL0 (counter)"},
    {SYSREG(3, 3, 14, 2, 1), "CNTP_CTL_EL0 (timer)"},
    {SYSREG(3, 3, 14, 2, 2), "CNTP_CVAL_EL0 (timer)"},
    {SYSREG(3, 3, 9, 13, 0), "PMCCNTR_EL0 (PMU)"},
    {SYSREG(2, 0, 0, 2, 2), "MDSCR_EL1 (debug)"},
};

/* The names of VMX, SVM and arm64, each between blanks; and the probes, the most typical first. */
static const struct {
    const char *reasons, *probes[4];
} exits[] = {
    {" hlt idle_halt idle-halt wfx ", {"hlt.wake", "hlt.timer"}},
    {" io_instruction io ", {"exit.pio", "exit.pio-read", "exit.pio-kernel"}},
    {" ept_misconfig ", {"exit.mmio", "exit.mmio-kernel", "exit.eventfd"}},
    {" ept_violation iabt_low ", {"exit.first-touch", "exit.dirty"}},
    {" npf dabt_low ", {"exit.first-touch", "exit.mmio", "exit.dirty"}},
    {" pml_full ", {"exit.dirty"}},
    {" msr msr_read ", {"exit.msr", "exit.msr-write"}},
    {" msr_write msr_write_imm ", {"exit.msr-write", "exit.msr", "ipi.halted", "ipi.timer"}},
    {" sys64 ", {"exit.sysreg", "ipi.halted"}},
    {" cpuid ", {"exit.cpuid"}},
    {" vmcall hypercall vmmcall hvc64 smc64 ", {"exit.hypercall"}},
    {" external_interrupt interrupt irq ", {"ipi.running"}},
    {" interrupt_window pending_interrupt vintr ", {"ipi.self-masked"}},
    {" exception_nmi nmi nmi_window ", {"ipi.nmi"}},
    {" preemption_timer ", {"ipi.timer"}},
    {" pause_instruction pause ", {"lock.spin"}},
    {" apic_write avic_incomplete_ipi ", {"ipi.halted"}},
    {" apic_access avic_unaccelerated_access eoi_induced ", {"exit.eoi"}},
    {" cr_access write_cr0 cr0_sel_write ", {"exit.cr0", "exit.cr4"}},
    {" write_cr4 ", {"exit.cr4"}},
    {" tpr_below_threshold write_cr8 ", {"exit.cr8-write"}},
    {" dr_access read_dr7 write_dr7 read_dr6 write_dr0 ", {"exit.debug-register"}},
    {" invlpg ", {"tlb.page"}},
    {" invd ", {"exit.invd"}},
    {" wbinvd ", {"exit.wbinvd"}},
};

static const struct known *find_known(struct detail detail)
{
    for (const struct known *row = known; row < known + COUNT_OF(known); row++)
        if (row->kind == detail.kind && detail.address >= row->first && detail.address <= row->last)
            return row;
    return NULL;
}

struct phrase detail_name(struct detail detail)
{
    const char *name = find_known(detail) ? find_known(detail)->name : NULL;
    unsigned iss = (unsigned)detail.address;

    if (detail.kind == DETAIL_SYSREG)
        return name ? phrase_of("%s", name)
                    : phrase_of("S%u_%u_C%u_C%u_%u", iss >> 20, iss >> 14 & 7, iss >> 10 & 15,
                                iss >> 1 & 15, iss >> 17 & 7);
    if (!detail.kind)
        return (struct phrase){""};
    return phrase_of("0x%llx%s%s", (unsigned long long)detail.address, name ? " " : "", name ?: "");
}

const char *probe_for_exit(const char *reason, struct detail detail, size_t index)
{
    const char *particular = find_known(detail) ? find_known(detail)->probe : NULL;

    if (particular && catalogue_find(particular) && !index--)
        return particular;
    for (size_t i = 0; i < COUNT_OF(exits); i++) {
        if (!strcasestr(exits[i].reasons, phrase_of(" %s ", reason).text))
            continue;
        for (size_t p = 0; p < COUNT_OF(exits[i].probes) && exits[i].probes[p]; p++)
            if (catalogue_find(exits[i].probes[p]) && !index--)
                return exits[i].probes[p];
    }
    return NULL;
}
