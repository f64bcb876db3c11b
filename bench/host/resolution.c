#include "bench/host/resolution.h"

#include <math.h>

#include "vmm/arch.h"
#include "vmm/clock.h"

#define STEP_READINGS 256
#define RATE_INTERVAL_US 2000
#define WAITS 512
#define FEWEST_WAITS 64     /* fewer could lie far apart by chance */
#define FEWEST_IN_CLUSTER 3 /* fewer waits of one length may each have met an interrupt */
#define LONGEST_SPIN 256
#define LONGEST_WAIT 512 /* in ticks; longer ones are left out */
#define JITTER 3         /* how far the readings of one step may lie apart */
#define FINEST_STEP 8    /* below this, a step cannot be told from a turn of the loop */

uint64_t counter_step(void)
{
    uint64_t previous = host_counter(), step = UINT64_MAX;
    bool stood_still = false;

    for (int i = 0; i < STEP_READINGS; i++) {
        uint64_t now = host_counter();

        stood_still |= now == previous;
        if (now > previous)
            step = min_u64(step, now - previous);
        previous = now;
    }
    if (!stood_still)
        return 0;
    return step == UINT64_MAX ? 1 : step;
}

/* The least distance between the clusters that the waits form, or 0 if they form none. */
static uint64_t cluster_distance(const uint32_t *seen)
{
    uint64_t least = 0, start = 0;
    bool started = false;

    for (uint64_t ticks = 0; ticks < LONGEST_WAIT; ticks++) {
        if (seen[ticks] < FEWEST_IN_CLUSTER || (started && ticks - start <= JITTER))
            continue;
        if (started && (!least || ticks - start < least))
            least = ticks - start;
        start = ticks;
        started = true;
    }
    return least;
}

double counter_resolution_of(const uint64_t *waits, size_t count)
{
    uint32_t seen[LONGEST_WAIT] = {0};
    double ticks = 0, steps = 0;
    size_t kept = 0;

    for (size_t i = 0; i < count; i++) {
        if (waits[i] < LONGEST_WAIT) {
            seen[waits[i]]++;
            kept++;
        }
    }

    uint64_t distance = cluster_distance(seen);
    if (distance < FINEST_STEP || kept < FEWEST_WAITS)
        return 1;
    /* The distance is a tick or two out, so it counts the steps of short waits only. */
    for (uint64_t wait = 0; wait < min_u64(LONGEST_WAIT, 5 * distance); wait++) {
        ticks += (double)(seen[wait] * wait);
        steps += seen[wait] * round((double)wait / (double)distance);
    }
    return steps > 0 ? ticks / steps : (double)distance;
}

double counter_resolution(void)
{
    uint64_t waits[WAITS];

    for (size_t i = 0; i < WAITS; i++) {
        uint64_t start = host_counter();

        for (size_t spin = i % LONGEST_SPIN; spin; spin--)
            __asm__ volatile("");
        waits[i] = host_counter() - start;
    }
    return counter_resolution_of(waits, WAITS);
}

double counter_step_ns(void)
{
    uint64_t step = counter_step(), start_ns = monotonic_ns(), start = host_counter();

    usleep(RATE_INTERVAL_US);

    double tick_ns = (double)(monotonic_ns() - start_ns) / (double)(host_counter() - start);
    return tick_ns * (step ? (double)step : counter_resolution());
}
