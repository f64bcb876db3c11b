/* What the command adds to results, since the library has no disassembler. */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "bench/probes/insn.h"
#include "vmm/fault.h"

/* For a result of the insn probe: its bytes as instructions, and whether they exited. */
void print_insn_note(const json_t *result, FILE *out);

/* The reason for a failure; if it tells of a guest's crash, with the code and the registers. */
void print_failure(const char *probe, const char *reason, const struct guest_fault *fault,
                   FILE *out);

/* Adds to the error which instruction is the first that does not fit. */
void describe_excess(const struct insn_bytes *given, struct error *error);
