/* The rows of interrupts.c. */
#pragma once

#include "bench/measure/probe.h"

extern const struct probe x86_interrupt_probes[];
