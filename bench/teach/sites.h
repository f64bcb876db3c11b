/* Where in the guest an exit came from. */
#pragma once

#include "bench/teach/arch.h"

struct site {
    uint64_t pc;
    enum cause cause;
};

/* Makes `code` read a VM's memory, which a probe may have patched; or with NULL, the image again.
 */
void code_follow(struct code *code, const struct vm *vm);

/* For a vCPU that KVM_RUN has just left. The PC is zero if it cannot be read. */
struct site site_of_return(const struct vcpu *vcpu, const struct code *code);

/* Appends "function+0x12: instruction". */
void site_describe(struct site site, const struct code *code, char *text, size_t size);

/* What a return from KVM_RUN is called. */
const char *return_name(enum exit_type type);
