/* Pointer chasing. The monitor has divided the arena among the vCPUs, and built a chain in each. */
#include "guest/runtime.h"

PARAMETER(chain);

/* Each load needs the one before it, so the processor can neither overlap nor predict them. */
PAYLOAD(mem_chase)
{
    const struct abi_link *link = (const void *)(ABI_ARENA_BASE + cpu->abi.rank * param_chain);
    uint64_t links = param_chain / sizeof(*link), position = link->position;

    guest_assert(links > 0, param_chain);
    /* Takes the first-touch faults now. */
    for (uint64_t i = 0; i < links; i += ABI_PAGE_BYTES / sizeof(*link))
        (void)load_acquire(link[i].next);

    while (sampling(cpu)) {
        TIME(cpu, link = (const struct abi_link *)link->next);
        /* One wrong link anywhere on the way would have led somewhere else. */
        position = (position + boot->repeat) % links;
        bool chain_is_intact = link->position == position;
        guest_assert(chain_is_intact, (uint64_t)link);
        count_event(cpu, COUNTER_LINKS_CHECKED, boot->repeat);
    }
}
