/*
 * The test names of kvm-unit-tests, old and new. Every host has both lists, since compare reads
 * either architecture's output. Their "ipi" is in neither, as that is the name of our family.
 */
#pragma once

#include "bench/measure/probe.h"

/* Of x86/vmexit.c and of arm/micro-bench.c. Each ends with an empty one. */
extern const struct alias x86_aliases[], arm64_aliases[];
