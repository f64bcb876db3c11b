/* A pointer chase through memory that the kernel has mapped. */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "guest/linux/kernel.h"
#include "guest/linux/workload.h"

#define BYTES_PER_KIB 1024

static const struct abi_link *link_now;
static uint64_t link_count, position;

/* A huge page covers as many pages as a page has 8-byte entries. */
static struct abi_link *map_links(void)
{
    uint64_t huge = (uint64_t)getpagesize() * (uint64_t)getpagesize() / sizeof(uint64_t);
    uint64_t unit = setup.huge_pages ? huge : (uint64_t)getpagesize();
    uint64_t bytes = (setup.chain_bytes + unit - 1) / unit * unit;
    char *memory = map_memory(bytes + unit);

    memory += -(uintptr_t)memory % unit;
    if (madvise(memory, bytes, setup.huge_pages ? MADV_HUGEPAGE : MADV_NOHUGEPAGE))
        check(!setup.huge_pages, "ask for huge pages");
    return (struct abi_link *)memory;
}

/* The kernel may ignore the advice, and the figure would then be that of base pages. */
static void check_huge_pages(void)
{
    if (kernel_sum_of("/proc/self/smaps_rollup", "AnonHugePages:") * BYTES_PER_KIB <
        setup.chain_bytes)
        fail("its kernel did not map the whole chain with huge pages; see "
             "/sys/kernel/mm/transparent_hugepage/enabled, or use chain-page=base");
}

/* Each link goes in after a random earlier one, which makes every cycle equally likely. */
static void prepare_chase(void)
{
    struct abi_link *links = map_links(), *link = links;
    unsigned short seed[3] = {0};

    link_count = setup.chain_bytes / sizeof(*links);
    links[0].next = (uintptr_t)links;
    for (uint64_t i = 1; i < link_count; i++) {
        struct abi_link *before = &links[(uint64_t)nrand48(seed) % i];

        links[i].next = before->next;
        before->next = (uintptr_t)&links[i];
    }
    for (uint64_t i = 0; i < link_count; i++, link = (struct abi_link *)link->next)
        link->position = i;
    link_now = links;
    if (setup.huge_pages)
        check_huge_pages();
}

/* One wrong link anywhere on the way would lead to another position. */
static void sample_chase(struct abi_sample *sample, uint64_t repeat)
{
    const struct abi_link *link = link_now;

    TIME(sample, repeat, link = (const struct abi_link *)*(const volatile uint64_t *)&link->next);
    position = (position + repeat) % link_count;
    if (link->position == position)
        counters[COUNTER_LINKS_CHECKED] += repeat;
    link_now = link;
}

const struct workload chase_workload = {"linux.chase", prepare_chase, sample_chase};
