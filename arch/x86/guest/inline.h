/* The inline half of guest/arch.h for x86. */
#pragma once

#include "arch/x86/guest/cpu.h"

#define VECTOR_IPI 0x30
#define VECTOR_TIMER 0x31
#define VECTOR_SPURIOUS 0x3f
#define OWN_PCID 1
#define CR3_NO_FLUSH (1ULL << 63)

PARAMETER(apic);
PARAMETER(pcid);

/* What arch_prepare_tlb() left in CR3 and CR4, which are the same on every vCPU. */
extern uint64_t own_cr3, own_cr4;

/* LFENCE on both sides keeps earlier work out of the read, and later work from starting before it.
 */
#define FENCED_RDTSC(before, after)                                                               \
    uint32_t low, high;                                                                           \
    __asm__ volatile(before "lfence; rdtsc; lfence;" after : "=a"(low), "=d"(high) : : "memory"); \
    return (uint64_t)high << 32 | low

INLINE uint64_t counter_read(void)
{
    FENCED_RDTSC("", "");
}

INLINE uint64_t timed_begin(void)
{
    FENCED_RDTSC("", "timed_begin.%=:");
}

INLINE uint64_t timed_end(void)
{
    FENCED_RDTSC("timed_end.%=:", "");
}

INLINE void ring_doorbell(void)
{
    out_anything(ABI_PORT_DOORBELL);
}

INLINE uint32_t mmio_read(uint64_t address)
{
    uint32_t value;

    __asm__ volatile("movl (%1), %0" : "=r"(value) : "r"(address) : "memory");
    return value;
}

INLINE void mmio_write(uint64_t address, uint32_t value)
{
    __asm__ volatile("movl %0, (%1)" : : "ri"(value), "r"(address) : "memory");
}

INLINE void spin_hint(const uint64_t *word, uint64_t wanted)
{
    (void)word;
    (void)wanted;
    __asm__ volatile("pause" ::: "memory");
}

INLINE void interrupts_enable(void)
{
    __asm__ volatile("sti" ::: "memory");
}

INLINE void interrupts_disable(void)
{
    __asm__ volatile("cli" ::: "memory");
}

/* STI takes effect one instruction late, so no interrupt can slip in before the HLT. */
INLINE void halt(void)
{
    __asm__ volatile("sti; hlt; cli" ::: "memory");
}

INLINE void apic_write(uint32_t offset, uint32_t value)
{
    if (param_apic == APIC_X2APIC)
        wrmsr(X2APIC_MSR(offset), value);
    else
        mmio_write(APIC_MMIO_BASE + offset, value);
}

INLINE void end_of_interrupt(uint32_t token)
{
    (void)token;
    apic_write(APIC_EOI, 0);
}

/* A write to the x2APIC's ICR does not wait for earlier stores, so the manual asks for fences. */
INLINE void apic_command(uint64_t destination, uint32_t command)
{
    if (param_apic == APIC_X2APIC) {
        __asm__ volatile("mfence; lfence" ::: "memory");
        wrmsr(X2APIC_MSR(APIC_ICR), destination << X2APIC_DESTINATION_SHIFT | command);
        return;
    }
    if (!(command & APIC_ICR_ALL_BUT_SELF)) /* a shorthand needs no destination */
        mmio_write(APIC_MMIO_BASE + APIC_ICR_HIGH,
                   (uint32_t)destination << XAPIC_DESTINATION_SHIFT);
    mmio_write(APIC_MMIO_BASE + APIC_ICR, command);
}

INLINE void ipi_send(uint64_t hw_id)
{
    apic_command(hw_id, APIC_ICR_ASSERT | VECTOR_IPI);
}

INLINE void ipi_send_others(void)
{
    apic_command(0, APIC_ICR_ALL_BUT_SELF | APIC_ICR_ASSERT | VECTOR_IPI);
}

INLINE void timer_arm(uint64_t deadline)
{
    wrmsr(MSR_IA32_TSC_DEADLINE, deadline);
}

INLINE void timer_cancel(void)
{
    timer_arm(0);
}

INLINE void page_tables_publish(void)
{
    __asm__ volatile("" ::: "memory");
}

INLINE void page_tables_observe(void)
{
    __asm__ volatile("" ::: "memory");
}

#define TLB_ENTRIES_CAN_CONFLICT false

INLINE bool tlb_other_form(void)
{
    return param_pcid == PCID_INVPCID;
}

INLINE bool tlb_other_form_for_all(void)
{
    return tlb_other_form() || flushes_all_by_invpcid;
}

INLINE void tlb_flush_pages(bool other_form, uint64_t address, uint64_t pages)
{
    for (; pages--; address += ABI_PAGE_BYTES) {
        if (other_form)
            invpcid(INVPCID_ADDRESS, OWN_PCID, address);
        else
            invlpg(address);
    }
}

INLINE void tlb_flush_space(bool other_form)
{
    if (other_form)
        invpcid(INVPCID_CONTEXT, OWN_PCID, 0);
    else
        write_cr3(own_cr3);
}

INLINE void tlb_flush_all(bool other_form)
{
    if (other_form) {
        invpcid(INVPCID_ALL_WITH_GLOBALS, 0, 0);
    } else {
        write_cr4(own_cr4 & ~CR4_PGE);
        write_cr4(own_cr4);
    }
}

INLINE uint64_t space_current_root(void)
{
    return read_cr3() & ~(ABI_PAGE_BYTES - 1);
}

/* Without PCIDs nothing is tagged, and each switch flushes. */
INLINE void space_enter(uint64_t root, uint64_t tag)
{
    write_cr3(param_pcid == PCID_OFF ? root : root | tag | CR3_NO_FLUSH);
}
