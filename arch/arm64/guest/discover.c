/*
 * Finds the CPUs, their places, the GIC and the timer in the device tree alone, as a kernel does.
 * Whatever must be there and is not fails an assertion.
 *
 * The format is that of chapter 5 of the Devicetree Specification: big-endian 32-bit words.
 */
#include "guest/runtime.h"

#define FDT_MAGIC 0xd00dfeed
#define SLOTS_PER_VCPU 4 /* it has a node and at most two caches, so some slots stay free */
#define GOLDEN_RATIO_32 0x9e3779b9U

/* In the timer's `interrupts`, the virtual timer is the third, and its number the second cell. */
#define VIRTUAL_TIMER_CELL (2 * 3 + 1)

enum token {
    FDT_BEGIN_NODE = 1,
    FDT_END_NODE,
    FDT_PROP,
    FDT_NOP,
    FDT_END = 9
};

struct header {
    uint32_t magic, total_bytes, structure_offset, strings_offset;
};

struct node {
    uint32_t token;
    char name[];
};

struct property {
    uint32_t token, bytes, name_offset;
    uint32_t cells[];
};

#define header ((const struct header *)boot->firmware)
#define big_endian __builtin_bswap32

struct machine machine;

/* The CPUs and caches, hashed by phandle, so that the whole job is linear in their number. */
static struct slot {
    uint32_t phandle;
    uint32_t cpu_index;
    const struct node *node;
} slots[SLOTS_PER_VCPU * ABI_MAX_VCPUS];

/* What follows `prefix` in `text`, or NULL if it does not start so. */
static const char *text_after(const char *text, const char *prefix)
{
    while (*prefix)
        if (*text++ != *prefix++)
            return NULL;
    return text;
}

static bool text_equals(const char *a, const char *b)
{
    const char *rest = text_after(a, b);

    return rest && !*rest;
}

static const uint32_t *next_token(const uint32_t *token)
{
    const struct property *property = (const struct property *)token;
    const char *end = (const char *)(token + 1);

    if (big_endian(*token) == FDT_PROP)
        end = (const char *)property->cells + big_endian(property->bytes);
    else if (big_endian(*token) == FDT_BEGIN_NODE)
        while (*end++) /* its name */
            continue;
    return (const uint32_t *)(end + -(uintptr_t)end % sizeof(*token));
}

/* In the order of the source text, where a node comes before its children. NULL after the last. */
static const struct node *next_node(const struct node *node)
{
    const uint32_t *token = next_token(&node->token);

    for (; big_endian(*token) != FDT_END; token = next_token(token))
        if (big_endian(*token) == FDT_BEGIN_NODE)
            return (const struct node *)token;
    return NULL;
}

/* The first whose name starts so. */
static const struct node *find_node(const char *prefix)
{
    const struct node *node = (const void *)(boot->firmware + big_endian(header->structure_offset));

    while (node && !text_after(node->name, prefix))
        node = next_node(node);
    guest_assert(node, (uint64_t)prefix);
    return node;
}

/* NULL if the node has none of that name. */
static const struct property *find_property(const struct node *node, const char *name)
{
    const char *strings = (const char *)(boot->firmware + big_endian(header->strings_offset));

    for (const uint32_t *token = next_token(&node->token);
         big_endian(*token) == FDT_PROP || big_endian(*token) == FDT_NOP;
         token = next_token(token)) {
        const struct property *property = (const struct property *)token;

        if (big_endian(*token) == FDT_PROP &&
            text_equals(strings + big_endian(property->name_offset), name))
            return property;
    }
    return NULL;
}

/* Whether the property is there, and its first string is `text`. */
static bool node_says(const struct node *node, const char *property, const char *text)
{
    const struct property *found = find_property(node, property);

    return found && found->bytes && text_equals((const char *)found->cells, text);
}

static uint32_t node_cell(const struct node *node, const char *property, uint32_t index)
{
    const struct property *found = find_property(node, property);

    guest_assert(found && index < big_endian(found->bytes) / sizeof(uint32_t), (uint64_t)property);
    return big_endian(found->cells[index]);
}

/* The phandle's own slot, or the free one that it would get. */
static struct slot *slot_for(uint32_t phandle)
{
    uint64_t count = SLOTS_PER_VCPU * boot->vcpus;
    uint64_t first = (uint64_t)(phandle * GOLDEN_RATIO_32) * count >> 32;

    for (uint64_t step = 0;; step++) {
        struct slot *slot = &slots[(first + step) % count];

        guest_assert(step < count, phandle);
        if (!slot->node || slot->phandle == phandle)
            return slot;
    }
}

static const struct slot *follow(const struct node *node, const char *property)
{
    const struct slot *slot = slot_for(node_cell(node, property, 0));

    guest_assert(slot->node, (uint64_t)property);
    return slot;
}

static void index_cpus(void)
{
    for (const struct node *node = find_node("cpus"); node; node = next_node(node)) {
        if (find_property(node, "phandle")) {
            uint32_t phandle = node_cell(node, "phandle", 0);

            *slot_for(phandle) = (struct slot){phandle, machine.cpus, node};
        }
        machine.cpus += node_says(node, "device_type", "cpu");
    }
    guest_assert(machine.cpus == boot->vcpus, machine.cpus);
}

static void place_cpu(const struct slot *cpu, struct abi_position position)
{
    const struct slot *cache = cpu;

    while (find_property(cache->node, "next-level-cache"))
        cache = follow(cache->node, "next-level-cache");
    guest_assert(node_says(cpu->node, "enable-method", "psci"), cpu->cpu_index);
    position.hw_id = node_cell(cpu->node, "reg", 0);
    position.last_level_cache = cache->phandle;
    cpu_at(cpu->cpu_index)->abi.position = position;
}

/* Sets *index if the node is named for this level, as in "core12". */
static void read_level(const struct node *node, const char *level, uint32_t *index)
{
    const char *digit = text_after(node->name, level);

    if (!digit)
        return;
    for (*index = 0; *digit; digit++)
        *index = *index * 10 + (uint32_t)(*digit - '0');
}

/* The latest node of each level is the one that a CPU lies in. */
static void read_cpu_map(void)
{
    struct abi_position position = {0};

    for (const struct node *node = find_node("cpu-map"); node; node = next_node(node)) {
        read_level(node, "socket", &position.socket);
        read_level(node, "cluster", &position.cluster);
        read_level(node, "core", &position.core);
        read_level(node, "thread", &position.thread);
        if (find_property(node, "cpu"))
            place_cpu(follow(node, "cpu"), position);
    }
}

/* A region is an address and a size, of two cells each. */
static uint64_t region_address(const struct node *node, uint32_t region)
{
    return (uint64_t)node_cell(node, "reg", 4 * region) << 32 |
           node_cell(node, "reg", 4 * region + 1);
}

void discover_machine(void)
{
    guest_assert(big_endian(header->magic) == FDT_MAGIC, header->magic);
    guest_assert(node_says(find_node("psci"), "method", "hvc"), 0);

    const struct node *gic = find_node("interrupt-controller");
    machine.has_gicv3 = node_says(gic, "compatible", "arm,gic-v3");
    machine.distributor = region_address(gic, 0);
    machine.gic_cpus = region_address(gic, 1);
    machine.timer_intid =
        INTID_FIRST_PPI + node_cell(find_node("timer"), "interrupts", VIRTUAL_TIMER_CELL);
    index_cpus();
    read_cpu_map();
}
