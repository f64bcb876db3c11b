/* The state of a vCPU that crashed. */
#pragma once

#include "guest/abi.h"
#include "vmm/util.h"

#define FAULT_CODE_BYTES 16

/* The general registers and the flags. */
struct registers {
    uint64_t pc;
    size_t count;
    struct {
        char name[8];
        uint64_t value;
    } list[ABI_REGISTERS + 1];
};

/* A plain value. It has no registers if nothing crashed, or if they could not be read. */
struct guest_fault {
    struct registers registers;
    unsigned char code[FAULT_CODE_BYTES]; /* what guest memory held at the PC */
    size_t code_bytes;                    /* zero if the PC is outside guest memory */
    bool stored_to_nothing;               /* it wrote where there is no memory or device */
    size_t dump_length; /* of the code and registers at the end of the error's message */
};
