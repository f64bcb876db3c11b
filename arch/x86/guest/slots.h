/* Slots for the user's code, which may change any general register but RSP. */
#pragma once

#include "guest/runtime.h"

#define CLEAR "xor %%eax, %%eax; xor %%ebx, %%ebx; xor %%ecx, %%ecx; xor %%edx, %%edx\n"
#define SLOT(name) name ".%=: .rept 245; int3; .endr; .size " name ".%=, . - " name ".%=\n"
#define CLOBBERS                                                                             \
    "rax", "rbx", "rcx", "rdx", "rsi", "rdi", "rbp", "r8", "r9", "r10", "r11", "r12", "r13", \
        "r14", "r15", "cc", "memory"

INLINE void run_slot(void)
{
    __asm__ volatile(CLEAR SLOT("insn_slot") : : : CLOBBERS);
}

/* Returns the first timestamp. It is taken here, so that every register gets past it unchanged. */
INLINE uint64_t run_after_setup(void)
{
    uint64_t rax, rdx;
    uint32_t low, high;

    __asm__ volatile(
        CLEAR SLOT(
            "insn_setup") "mov %%rax, %0; mov %%rdx, %1\n"
                          "\"variant.%= with setup\":\n"
                          "lfence; rdtsc; lfence; timed_begin.%=:\n"
                          "mov %%eax, %2; mov %%edx, %3; mov %0, %%rax; mov %1, %%rdx\n" SLOT(
                              "insn_slot")
        : "=m"(rax), "=m"(rdx), "=m"(low), "=m"(high)
        :
        : CLOBBERS);
    return (uint64_t)high << 32 | low;
}
