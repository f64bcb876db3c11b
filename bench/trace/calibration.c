#include "bench/trace/calibration.h"

#include "bench/trace/ring.h"
#include "vmm/arch.h"
#include "vmm/clock.h"

#define ANCHOR_ATTEMPTS 8

/* The tightest of a few brackets, since an interrupt can fall into any one. */
struct anchor anchor_now(void)
{
    struct anchor best = {.error = UINT64_MAX};

    for (int i = 0; i < ANCHOR_ATTEMPTS; i++) {
        uint64_t before = host_counter();
        uint64_t ns = clock_ns(RING_CLOCK);
        uint64_t half = (host_counter() - before) / 2;

        if (half + 1 < best.error)
            best = (struct anchor){ns, before + half, half + 1};
    }
    return best;
}

uint64_t anchors_convert(struct anchor first, struct anchor last, uint64_t ns)
{
    __int128 scaled = (__int128)(int64_t)(ns - last.ns) * (int64_t)(last.ticks - first.ticks);

    return last.ticks + (uint64_t)(scaled / max_u64(last.ns - first.ns, 1));
}

struct offset_bounds offset_narrow(struct offset_bounds known, struct offset_bounds observed)
{
    struct offset_bounds both = {known.low > observed.low ? known.low : observed.low,
                                 known.high < observed.high ? known.high : observed.high};

    return both.low <= both.high ? both : observed;
}

/* Bounds that cross mean that the counters drift; the error is then that much. */
uint64_t offset_error(struct offset_bounds bounds)
{
    uint64_t width = (uint64_t)bounds.high - (uint64_t)bounds.low;

    return bounds.low <= bounds.high ? width - width / 2 : -width;
}

uint64_t offset_middle(struct offset_bounds bounds)
{
    return (uint64_t)(((__int128)bounds.low + bounds.high) / 2);
}
