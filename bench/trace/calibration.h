/* Putting the kernel's and the guest's times on the host's counter, with a bound on the error. */
#pragma once

#include "bench/trace/arch.h"

/* One instant on both the kernel's clock and the host's counter, within `error` ticks. */
struct anchor {
    uint64_t ns, ticks, error;
};

struct anchor anchor_now(void);

/* The counter at a time of the kernel's, on the line through two anchors. */
uint64_t anchors_convert(struct anchor first, struct anchor last, uint64_t ns);

/*
 * What is known of an offset after a new observation. If the two contradict each other, the offset
 * has moved or was misreported, and the observation alone counts.
 */
struct offset_bounds offset_narrow(struct offset_bounds known, struct offset_bounds observed);

/* The middle of the bounds is at most this far from the truth. */
uint64_t offset_error(struct offset_bounds bounds);
uint64_t offset_middle(struct offset_bounds bounds);
