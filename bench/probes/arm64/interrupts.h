/* The rows of interrupts.c. */
#pragma once

#include "bench/measure/probe.h"

extern const struct probe arm64_interrupt_probes[];
