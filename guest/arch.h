/*
 * What an architecture provides to the guest. Anything that can lie inside a timed region is
 * inline, and is defined in arch/NAME/guest/inline.h.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "guest/abi.h"

#define INLINE static inline __attribute__((always_inline))

struct cpu;
typedef void cpu_function(struct cpu *cpu);

/* The entry: readies the interrupt controller and timer, fills `position`, calls guest_start(). */
_Noreturn void arch_start(struct cpu *cpu);
_Noreturn void arch_enter_user(struct cpu *cpu, cpu_function *function);
/* From user mode: runs a function in kernel mode with interrupts enabled, and comes back. */
void arch_call_kernel(struct cpu *cpu, cpu_function *function);
/* Before the first flush: applies the probe's choice of TLB tagging. Kernel mode. */
void arch_prepare_tlb(struct cpu *cpu);

/* Counter reads that nothing moves across. The last two leave marks for the disassembler. */
INLINE uint64_t counter_read(void);
INLINE uint64_t timed_begin(void);
INLINE uint64_t timed_end(void);

INLINE void ring_doorbell(void);
INLINE uint32_t mmio_read(uint64_t address);
INLINE void mmio_write(uint64_t address, uint32_t value);
/* One turn of a loop that waits for *word to be `wanted`. It may last until *word is written. */
INLINE void spin_hint(const uint64_t *word, uint64_t wanted);

/* The rest is for kernel mode, unless the architecture's probe rows say otherwise. */
INLINE void interrupts_enable(void);
INLINE void interrupts_disable(void);
/* With interrupts disabled: halts, takes the interrupt that ends it, and disables them again. */
INLINE void halt(void);
INLINE void end_of_interrupt(uint32_t token);
/* Earlier stores are visible to the target's handler. `hw_id` is that of its `position`. */
INLINE void ipi_send(uint64_t hw_id);
INLINE void ipi_send_others(void);
INLINE void timer_arm(uint64_t deadline);
INLINE void timer_cancel(void);

/* TLB_ENTRIES_CAN_CONFLICT says whether an entry must be flushed before another replaces it. */

/* Makes stores to page tables visible to the hardware that walks them. */
INLINE void page_tables_publish(void);
/* Call this between learning of another vCPU's new mapping and the first use of it. */
INLINE void page_tables_observe(void);
/* Each flush has a plain form and one other, which the architecture's parameter selects. */
INLINE bool tlb_other_form(void);
INLINE bool tlb_other_form_for_all(void);
INLINE void tlb_flush_pages(bool other_form, uint64_t address, uint64_t pages);
INLINE void tlb_flush_space(bool other_form); /* this address space, but not global pages */
INLINE void tlb_flush_all(bool other_form);
/* Changing the address space, as a task switch does. Tags count from 1. */
INLINE uint64_t space_current_root(void);
INLINE void space_enter(uint64_t root, uint64_t tag);

/* A parameter of the probe: the monitor stores its value in param_NAME. Times are in ticks. */
#define PARAMETER(name) __attribute__((weak, section(".data.parameters"))) uint64_t param_##name

#include "guest/inline.h"
