/* Single x86 instructions, as functions. */
#pragma once

#include <stdbool.h>

#include "arch/x86/bits.h"
#include "guest/abi.h"

#define INSTRUCTION static inline __attribute__((always_inline))

struct cpuid {
    uint32_t eax, ebx, ecx, edx;
};

INSTRUCTION struct cpuid cpuid(uint32_t leaf, uint32_t subleaf)
{
    struct cpuid out;

    __asm__ volatile("cpuid"
                     : "=a"(out.eax), "=b"(out.ebx), "=c"(out.ecx), "=d"(out.edx)
                     : "a"(leaf), "c"(subleaf));
    return out;
}

INSTRUCTION uint64_t rdmsr(uint32_t msr)
{
    uint32_t low, high;

    __asm__ volatile("rdmsr" : "=a"(low), "=d"(high) : "c"(msr));
    return (uint64_t)high << 32 | low;
}

INSTRUCTION void wrmsr(uint32_t msr, uint64_t value)
{
    __asm__ volatile("wrmsr"
                     :
                     : "c"(msr), "a"((uint32_t)value), "d"((uint32_t)(value >> 32))
                     : "memory");
}

/* The value is whatever AL holds, so that nothing but the instruction is needed. */
INSTRUCTION void out_anything(uint16_t port)
{
    __asm__ volatile("outb %%al, %w0" : : "Nd"(port) : "memory");
}

INSTRUCTION void outb(uint16_t port, uint8_t value)
{
    __asm__ volatile("outb %0, %w1" : : "a"(value), "Nd"(port));
}

INSTRUCTION uint8_t inb(uint16_t port)
{
    uint8_t value;

    __asm__ volatile("inb %w1, %0" : "=a"(value) : "Nd"(port));
    return value;
}

INSTRUCTION uint32_t inl(uint16_t port)
{
    uint32_t value;

    __asm__ volatile("inl %w1, %0" : "=a"(value) : "Nd"(port));
    return value;
}

#define REGISTER_ACCESSORS(name)                                        \
    INSTRUCTION uint64_t read_##name(void)                              \
    {                                                                   \
        uint64_t value;                                                 \
        __asm__ volatile("mov %%" #name ", %0" : "=r"(value));          \
        return value;                                                   \
    }                                                                   \
    INSTRUCTION void write_##name(uint64_t value)                       \
    {                                                                   \
        __asm__ volatile("mov %0, %%" #name : : "r"(value) : "memory"); \
    }

REGISTER_ACCESSORS(cr0)
REGISTER_ACCESSORS(cr2)
REGISTER_ACCESSORS(cr3)
REGISTER_ACCESSORS(cr4)
REGISTER_ACCESSORS(cr8)
REGISTER_ACCESSORS(dr7)

INSTRUCTION void invlpg(uint64_t address)
{
    __asm__ volatile("invlpg (%0)" : : "r"(address) : "memory");
}

INSTRUCTION void invpcid(uint64_t type, uint64_t pcid, uint64_t address)
{
    const uint64_t descriptor[2] = {pcid, address};

    __asm__ volatile("invpcid %0, %1" : : "m"(descriptor), "r"(type) : "memory");
}

/* Each vendor has its own instruction; the other's would be trapped and patched by KVM. */
INSTRUCTION int64_t hypercall(bool amd, uint64_t number, uint64_t a, uint64_t b, uint64_t c,
                              uint64_t d)
{
    int64_t result;

    /* NOLINTNEXTLINE(bugprone-branch-clone): the check does not look inside assembly */
    if (amd)
        __asm__ volatile("vmmcall"
                         : "=a"(result)
                         : "a"(number), "b"(a), "c"(b), "d"(c), "S"(d)
                         : "memory");
    else
        __asm__ volatile("vmcall"
                         : "=a"(result)
                         : "a"(number), "b"(a), "c"(b), "d"(c), "S"(d)
                         : "memory");
    return result;
}

bool is_amd(void);

/* Reads this vCPU's place from CPUID. */
void decode_position(struct abi_position *position);

/* Linux prefers INVPCID, if it is there. arch_prepare_tlb() sets this. */
extern bool flushes_all_by_invpcid;
