/* The way of an operation through guest, hardware, KVM and monitor, as its probe's row implies. */
#pragma once

#include <stdio.h>

#include "bench/measure/probe.h"

/* What a row's evidence, parameters and flags give away. */
enum trait {
    TRAIT_MONITOR = 1 << 0, /* it returns from KVM_RUN */
    TRAIT_KERNEL = 1 << 1,  /* it exits, and KVM answers */
    TRAIT_IPI = 1 << 2,
    TRAIT_LOCAL_INTERRUPT = 1 << 3,
    TRAIT_TIMER = 1 << 4,
    TRAIT_DEVICE = 1 << 5,
    TRAIT_HALT = 1 << 6,
    TRAIT_FLUSH = 1 << 7,
    TRAIT_SHARED_MEMORY = 1 << 8,
    TRAIT_DEFERRED_FLUSH = 1 << 9,
    TRAIT_GUEST = 1 << 10, /* none of the above */
};
unsigned probe_traits(const struct probe *probe);

/* Draws a diagram for each part of the path. */
void paths_print(const struct probe *probe, FILE *out);
