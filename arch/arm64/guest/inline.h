/* The inline half of guest/arch.h for arm64. */
#pragma once

#include "arch/arm64/guest/cpu.h"
#include "arch/arm64/guest/machine.h"

#define INTID_IPI 1
#define OWN_ASID 1ULL
#define TLB_ENTRIES_CAN_CONFLICT true

PARAMETER(scope);

/*
 * The counter may be read early or late. An ISB on each side holds it in place among instructions,
 * and the DSB makes it wait for earlier loads, as LFENCE does on x86.
 */
#define FENCED_COUNTER(before, after)                                        \
    uint64_t ticks;                                                          \
    __asm__ volatile(before "dsb ishld; isb; mrs %0, cntvct_el0; isb;" after \
                     : "=r"(ticks)                                           \
                     :                                                       \
                     : "memory");                                            \
    return ticks

INLINE uint64_t counter_read(void)
{
    FENCED_COUNTER("", "");
}

INLINE uint64_t timed_begin(void)
{
    FENCED_COUNTER("", "timed_begin.%=:");
}

INLINE uint64_t timed_end(void)
{
    FENCED_COUNTER("timed_end.%=:", "");
}

/* One register and no write-back: KVM emulates only what the abort's syndrome describes. */
INLINE uint32_t mmio_read(uint64_t address)
{
    uint32_t value;

    __asm__ volatile("ldr %w0, [%1]" : "=r"(value) : "r"(address) : "memory");
    return value;
}

INLINE void mmio_write(uint64_t address, uint32_t value)
{
    __asm__ volatile("str %w0, [%1]" : : "rZ"(value), "r"(address) : "memory");
}

/* No barrier: the monitor answers on this vCPU's own thread. */
INLINE void ring_doorbell(void)
{
    mmio_write(ABI_MMIO_DOORBELL, 0);
}

INLINE void spin_hint(const uint64_t *word, uint64_t wanted)
{
    if (load_and_watch(word) != wanted)
        wfe();
}

INLINE void interrupts_enable(void)
{
    __asm__ volatile("msr daifclr, %0" : : "i"(DAIF_IRQ) : "memory");
}

INLINE void interrupts_disable(void)
{
    __asm__ volatile("msr daifset, %0" : : "i"(DAIF_IRQ) : "memory");
}

/* A masked interrupt ends WFI too, so none can slip in before it. The ISB has it taken. */
INLINE void halt(void)
{
    __asm__ volatile("dsb ish; wfi" ::: "memory");
    interrupts_enable();
    isb();
    interrupts_disable();
}

INLINE void end_of_interrupt(uint32_t token)
{
    if (machine.has_gicv3) {
        write_sysreg(icc_eoir1_el1, token);
        isb();
    } else {
        mmio_write(machine.gic_cpus + GICC_EOIR, token);
    }
}

/* Only a DSB orders earlier stores before a write to a system register. */
INLINE void gicv3_send(uint64_t targets)
{
    dsb(ishst);
    write_sysreg(icc_sgi1r_el1, targets | INTID_IPI << ICC_SGI1R_INTID_SHIFT);
    isb();
}

INLINE void gicv2_send(uint32_t targets)
{
    dsb(ishst);
    mmio_write(machine.distributor + GICD_SGIR, targets | INTID_IPI);
}

/* gic_start_cpu() has checked that Aff0 is the vCPU's bit in a target list, of either version. */
INLINE void ipi_send(uint64_t hw_id)
{
    uint32_t target_list = 1U << MPIDR_AFF(hw_id, 0);

    if (machine.has_gicv3)
        gicv3_send(MPIDR_AFF(hw_id, 2) << ICC_SGI1R_AFF2_SHIFT |
                   MPIDR_AFF(hw_id, 1) << ICC_SGI1R_AFF1_SHIFT | target_list);
    else
        gicv2_send(target_list << GICD_SGIR_TARGET_SHIFT);
}

INLINE void ipi_send_others(void)
{
    if (machine.has_gicv3)
        gicv3_send(ICC_SGI1R_IRM);
    else
        gicv2_send(GICD_SGIR_ALL_BUT_SELF);
}

INLINE void timer_arm(uint64_t deadline)
{
    write_sysreg(cntv_cval_el0, deadline);
    write_sysreg(cntv_ctl_el0, CNTV_CTL_ENABLE);
    isb();
}

INLINE void timer_cancel(void)
{
    write_sysreg(cntv_ctl_el0, 0);
    isb();
}

/* This is also the barrier that a TLBI needs before it. */
INLINE void page_tables_publish(void)
{
    dsb(ishst);
    isb();
}

/* An acquire orders later loads, but not their table walks: one made early could still fault. */
INLINE void page_tables_observe(void)
{
    isb();
}

/* The other form is the inner-shareable one, which the hardware broadcasts. */
INLINE bool tlb_other_form(void)
{
    return param_scope;
}

INLINE bool tlb_other_form_for_all(void)
{
    return tlb_other_form();
}

/* A TLBI only starts the work; it is done when a DSB of the same reach returns. */
INLINE void tlb_complete(bool broadcast)
{
    if (broadcast) /* NOLINT(bugprone-branch-clone): the check does not look inside assembly */
        dsb(ish);
    else
        dsb(nsh);
    isb();
}

INLINE void tlb_flush_pages(bool other_form, uint64_t address, uint64_t pages)
{
    for (uint64_t page = OWN_ASID << ASID_SHIFT | address >> TLBI_ADDRESS_SHIFT; pages--; page++) {
        if (other_form) /* NOLINT(bugprone-branch-clone) */
            tlbi(vale1is, page);
        else
            tlbi(vale1, page);
    }
    tlb_complete(other_form);
}

INLINE void tlb_flush_space(bool other_form)
{
    if (other_form) /* NOLINT(bugprone-branch-clone) */
        tlbi(aside1is, OWN_ASID << ASID_SHIFT);
    else
        tlbi(aside1, OWN_ASID << ASID_SHIFT);
    tlb_complete(other_form);
}

INLINE void tlb_flush_all(bool other_form)
{
    if (other_form) /* NOLINT(bugprone-branch-clone) */
        __asm__ volatile("tlbi vmalle1is" ::: "memory");
    else
        __asm__ volatile("tlbi vmalle1" ::: "memory");
    tlb_complete(other_form);
}

INLINE uint64_t space_current_root(void)
{
    return read_sysreg(ttbr0_el1) & ((1ULL << ASID_SHIFT) - ABI_PAGE_BYTES);
}

INLINE void space_enter(uint64_t root, uint64_t tag)
{
    write_sysreg(ttbr0_el1, root | tag << ASID_SHIFT);
    isb();
}
