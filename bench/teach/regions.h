/* The timed regions of a payload: finding them in the guest's code, and listing them. */
#pragma once

#include "bench/teach/code.h"

#define MAX_REGIONS 64

/* A region with no second timestamp of its own ends at the one in this function. */
#define INTERRUPT_HANDLER "guest_interrupt"

struct regions {
    size_t count;
    uint64_t begins[MAX_REGIONS];
    bool ends_in_handler[MAX_REGIONS];
};

/* Those in every function that the one at `payload` calls or takes the address of, at any depth. */
struct regions regions_find(const struct code *code, uint64_t payload);

/* Lists each with when it runs and all its branches, then the functions that they call. */
void regions_print(const struct code *code, const struct regions *regions, FILE *out);
