/* What each architecture adds to ipi.multicast, in bench/probes/NAME/interrupts.c. */
#pragma once

#include "bench/probes/rows.h"

/* Refuses a method that this host lacks, and settles what the method needs. */
int arch_configure_multicast(struct job *job, enum abi_method method, struct error *error);
