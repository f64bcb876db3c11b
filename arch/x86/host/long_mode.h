/* The descriptor tables and registers with which a vCPU starts in 64-bit mode. */
#pragma once

#include "arch/x86/host/state.h"

/* The addresses are guest-physical. The selectors are below 0x28, and the GDT has room for them. */
struct long_mode {
    uint64_t gdt, page_table;
    uint16_t code_selector, data_selector;
};

/* Writes two flat kernel segments to the GDT, and puts `sregs` in 64-bit mode with them. */
void x86_set_long_mode(const struct vm *vm, const struct long_mode *mode, struct kvm_sregs *sregs);
