/* Slots for the user's code, which may change any general register but X29 and SP. */
#pragma once

#include "guest/runtime.h"

#define CLEAR "mov x0, #0; mov x1, #0; mov x2, #0; mov x3, #0\n"
#define SLOT(name) name ".%=: .rept 61; brk #0; .endr; .size " name ".%=, . - " name ".%=\n"
#define CLOBBERS                                                                                   \
    "x0", "x1", "x2", "x3", "x4", "x5", "x6", "x7", "x8", "x9", "x10", "x11", "x12", "x13", "x14", \
        "x15", "x16", "x17", "x18", "x19", "x20", "x21", "x22", "x23", "x24", "x25", "x26", "x27", \
        "x28", "x30", "cc", "memory"

INLINE void run_slot(void)
{
    __asm__ volatile(CLEAR SLOT("insn_slot") : : : CLOBBERS);
}

/* Returns the first timestamp. It is taken here, so that every register gets past it unchanged. */
INLINE uint64_t run_after_setup(void)
{
    uint64_t x0, start;

    __asm__ volatile(
        CLEAR SLOT("insn_setup") "str x0, %0\n"
                                 "\"variant.%= with setup\":\n"
                                 "dsb ishld; isb; mrs x0, cntvct_el0; isb; timed_begin.%=:\n"
                                 "str x0, %1; ldr x0, %0\n" SLOT("insn_slot")
        : "=m"(x0), "=m"(start)
        :
        : CLOBBERS);
    return start;
}
