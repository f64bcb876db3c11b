#include "arch/x86/topology/cpuid.h"

#include <string.h>

#include "arch/x86/topology/leaves.h"

#define LEAF_L2_AND_L3 0x80000006 /* AMD gives the L3's size in EDX */
#define SHARED_CACHE_LEVEL 3
#define MAX_CACHES 8
#define MODEL_LINE_SIZE 64
#define MODEL_INTEL_SIGNATURE 0x000806f8 /* family 6 */
#define MODEL_AMD_SIGNATURE 0x00a00f11   /* family 0x19 */

/* One vCPU's table while it is rewritten. */
struct rewrite {
    struct cpuid_table *table;
    const struct topology *topology;
    struct apic_shifts shifts;
    struct position position;
    uint32_t apic_id;
    uint32_t per_cluster, per_die, per_socket; /* vCPUs */
    bool amd;
    bool overflowed;
    struct cpuid_leaf spill; /* takes the writes for which the table has no room */
};

/* A subleaf of 0xB, 0x1F or 0x80000026: the APIC ID bits and the vCPUs up to this level. */
struct level {
    enum level_type type;
    uint32_t shift, vcpus;
};

struct apic_shifts x86_apic_shifts(const struct topology *topology)
{
    struct apic_shifts shifts = {.core = bits_to_number(topology->threads)};

    shifts.cluster = shifts.core + bits_to_number(topology->cores);
    shifts.die = shifts.cluster + bits_to_number(topology->clusters);
    shifts.socket = shifts.die + bits_to_number(topology->dies);
    return shifts;
}

uint32_t x86_apic_id(const struct topology *topology, uint32_t vcpu)
{
    struct apic_shifts shifts = x86_apic_shifts(topology);
    struct position at = topology_position(topology, vcpu);

    return at.socket << shifts.socket | at.die << shifts.die | at.cluster << shifts.cluster |
           at.core << shifts.core | at.thread;
}

/* Every other narrow field has a wider successor; the one for cache sharing has none. */
int x86_topology_check(const struct topology *topology, enum x86_vendor vendor, struct error *error)
{
    uint32_t span = 1U << x86_apic_shifts(topology).die;
    uint32_t limit = field_get(CACHE_EAX_SHARING, UINT32_MAX) + 1;

    if (span > limit)
        return error_input(error,
                           "--smp: a die of this shape spans %u APIC IDs, over the limit of %u "
                           "that can share a cache in CPUID leaf %#x; use more sockets or dies, "
                           "or counts that are powers of two",
                           span, limit, vendor == VENDOR_AMD ? LEAF_AMD_CACHES : LEAF_INTEL_CACHES);
    return 0;
}

struct cpuid_leaf *cpuid_find(struct cpuid_table *table, uint32_t function, uint32_t index)
{
    for (struct cpuid_leaf *leaf = table->leaves; leaf < table->leaves + table->count; leaf++)
        if (leaf->function == function && (!leaf->indexed || leaf->index == index))
            return leaf;
    return NULL;
}

enum x86_vendor cpuid_vendor(const struct cpuid_table *table)
{
    for (uint32_t i = 0; i < table->count; i++) {
        const struct cpuid_leaf *leaf = &table->leaves[i];
        const uint32_t name[] = {leaf->ebx, leaf->edx, leaf->ecx};

        if (leaf->function == LEAF_VENDOR && (!memcmp(name, "AuthenticAMD", sizeof(name)) ||
                                              !memcmp(name, "HygonGenuine", sizeof(name))))
            return VENDOR_AMD;
    }
    return VENDOR_INTEL;
}

void cpuid_model_processor(enum x86_vendor vendor, struct cpuid_table *table)
{
    bool amd = vendor == VENDOR_AMD;
    uint32_t name[3];

    memcpy(name, amd ? "AuthenticAMD" : "GenuineIntel", sizeof(name));
    const struct cpuid_leaf leaves[] = {
        {LEAF_VENDOR, .eax = LEAF_MORE_FEATURES, .ebx = name[0], .edx = name[1], .ecx = name[2]},
        {LEAF_FEATURES, .eax = amd ? MODEL_AMD_SIGNATURE : MODEL_INTEL_SIGNATURE,
         .ecx = FEATURES_ECX_X2APIC, .edx = FEATURES_EDX_APIC},
        {LEAF_MORE_FEATURES, .indexed = true},
        {LEAF_EXTENDED, .eax = LEAF_EXTENDED_FEATURES},
        {LEAF_EXTENDED_FEATURES},
    };

    table->count = COUNT_OF(leaves);
    memcpy(table->leaves, leaves, sizeof(leaves));
}

/* Finds a leaf, or adds an empty one. */
static struct cpuid_leaf *find_or_add(struct rewrite *rewrite, uint32_t function, uint32_t index)
{
    struct cpuid_table *table = rewrite->table;
    struct cpuid_leaf *leaf = cpuid_find(table, function, index);

    if (leaf)
        return leaf;
    rewrite->overflowed |= table->count == CPUID_MAX_LEAVES;
    leaf = rewrite->overflowed ? &rewrite->spill : &table->leaves[table->count++];
    *leaf = (struct cpuid_leaf){.function = function, .index = index};
    return leaf;
}

/* The highest leaf that the guest will ask for in this function's range. */
static uint32_t *highest_leaf(struct rewrite *rewrite, uint32_t function)
{
    return &find_or_add(rewrite, function & LEAF_EXTENDED, 0)->eax;
}

/* As find_or_add(), and makes sure that the guest will look that far. */
static struct cpuid_leaf *offer(struct rewrite *rewrite, uint32_t function, uint32_t index)
{
    uint32_t *highest = highest_leaf(rewrite, function);

    if (*highest < function)
        *highest = function;
    return find_or_add(rewrite, function, index);
}

/* Removes a function's subleaves from `first` on. KVM answers a missing leaf with zeros. */
static void drop_from(struct cpuid_table *table, uint32_t function, uint32_t first)
{
    uint32_t kept = 0;

    for (uint32_t i = 0; i < table->count; i++)
        if (table->leaves[i].function != function || table->leaves[i].index < first)
            table->leaves[kept++] = table->leaves[i];
    table->count = kept;
}

static void put_subleaves(struct rewrite *rewrite, uint32_t function,
                          const struct cpuid_leaf *subleaves, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        struct cpuid_leaf *leaf = offer(rewrite, function, i);

        *leaf = subleaves[i];
        leaf->function = function;
        leaf->index = i;
        leaf->indexed = true;
    }
    drop_from(rewrite->table, function, count);
}

static void replace(uint32_t *word, uint32_t fields, uint32_t bits)
{
    *word = (*word & ~fields) | bits;
}

/* Leaf 1: Intel counts the IDs that a socket spans, AMD the threads that it has. */
static void write_features(struct rewrite *rewrite)
{
    struct cpuid_leaf *leaf = offer(rewrite, LEAF_FEATURES, 0);
    uint32_t logical = rewrite->amd ? rewrite->per_socket : 1U << rewrite->shifts.socket;

    replace(&leaf->ebx, FEATURES_EBX_APIC_ID | FEATURES_EBX_LOGICAL_COUNT,
            field_wrap(FEATURES_EBX_APIC_ID, rewrite->apic_id) |
                field_clamp(FEATURES_EBX_LOGICAL_COUNT, logical));
    replace(&leaf->edx, FEATURES_EDX_HTT, logical > 1 ? FEATURES_EDX_HTT : 0);
}

static struct cpuid_leaf model_cache(enum cache_type type, uint32_t level, uint32_t ways,
                                     uint64_t size)
{
    return (struct cpuid_leaf){
        .eax = type | field_wrap(CACHE_EAX_LEVEL, level) | CACHE_EAX_SELF_INITIALISING,
        .ebx = field_wrap(CACHE_EBX_WAYS, ways - 1) |
               field_wrap(CACHE_EBX_LINE_SIZE, MODEL_LINE_SIZE - 1),
        .ecx = (uint32_t)(size / ways / MODEL_LINE_SIZE) - 1,
    };
}

/* The host's caches, with models where it names none, or none for a die to share. */
static uint32_t collect_caches(struct cpuid_table *table, uint32_t function,
                               struct cpuid_leaf *caches)
{
    uint32_t count = 0;
    bool has_shared = false;

    for (; count < MAX_CACHES - 1; count++) {
        const struct cpuid_leaf *leaf = cpuid_find(table, function, count);

        if (!leaf || !leaf->indexed || field_get(CACHE_EAX_TYPE, leaf->eax) == CACHE_NONE)
            break;
        caches[count] = *leaf;
        has_shared |= field_get(CACHE_EAX_LEVEL, leaf->eax) >= SHARED_CACHE_LEVEL;
    }
    if (count == 0) {
        caches[count++] = model_cache(CACHE_DATA, 1, 8, 32 * KIB);
        caches[count++] = model_cache(CACHE_INSTRUCTION, 1, 8, 32 * KIB);
        caches[count++] = model_cache(CACHE_UNIFIED, 2, 16, 1 * MIB);
    }
    if (!has_shared)
        caches[count++] = model_cache(CACHE_UNIFIED, SHARED_CACHE_LEVEL, 16, 32 * MIB);
    return count;
}

/* Leaf 4 or 0x8000001D. Sharing is a span of APIC IDs, which is more than the count for 3 cores. */
static void write_caches(struct rewrite *rewrite, uint32_t function)
{
    const struct apic_shifts *shifts = &rewrite->shifts;
    struct cpuid_leaf caches[MAX_CACHES + 1] = {0};
    uint32_t count = collect_caches(rewrite->table, function, caches);
    uint32_t cores = rewrite->amd ? 1 : 1U << (shifts->socket - shifts->core);

    while (rewrite->topology->hides_l3 && count &&
           field_get(CACHE_EAX_LEVEL, caches[count - 1].eax) >= SHARED_CACHE_LEVEL)
        caches[--count] = (struct cpuid_leaf){0};
    for (uint32_t i = 0; i < count; i++) {
        bool shared = field_get(CACHE_EAX_LEVEL, caches[i].eax) >= SHARED_CACHE_LEVEL;
        uint32_t span = 1U << (shared ? shifts->die : shifts->core);

        replace(&caches[i].eax, CACHE_EAX_SHARING | CACHE_EAX_CORES,
                field_clamp(CACHE_EAX_SHARING, span - 1) | field_clamp(CACHE_EAX_CORES, cores - 1));
    }
    put_subleaves(rewrite, function, caches, count + 1);
}

/* `levels` ends with LEVEL_NONE, which gets a subleaf too: it also carries the APIC ID. */
#define MAX_LEVELS 5
static void put_levels(struct rewrite *rewrite, uint32_t function, const struct level *levels)
{
    struct cpuid_leaf subleaves[MAX_LEVELS];
    uint32_t count = 0;

    do {
        subleaves[count] = (struct cpuid_leaf){
            .eax = levels[count].shift,
            .ebx = levels[count].vcpus,
            .ecx = field_wrap(LEVEL_ECX_TYPE, levels[count].type) | count,
            .edx = rewrite->apic_id,
        };
    } while (levels[count++].type != LEVEL_NONE);
    put_subleaves(rewrite, function, subleaves, count);
}

/* A newer leaf is written if the shape needs it, or if the guest would read it anyway. */
static bool wants_leaf(struct rewrite *rewrite, uint32_t function)
{
    if (rewrite->topology->dies > 1 || rewrite->topology->clusters > 1 ||
        *highest_leaf(rewrite, function) >= function)
        return true;
    drop_from(rewrite->table, function, 0);
    return false;
}

/* Leaf 0xB knows only threads and cores; leaf 0x1F adds modules (our clusters) and dies. */
static void write_levels(struct rewrite *rewrite)
{
    const struct topology *topology = rewrite->topology;
    const struct apic_shifts *shifts = &rewrite->shifts;
    struct level levels[MAX_LEVELS] = {
        {LEVEL_THREAD, shifts->core, topology->threads},
        {LEVEL_CORE, shifts->socket, rewrite->per_socket},
    };
    struct level *next = &levels[1];

    put_levels(rewrite, LEAF_TOPOLOGY, levels);
    if (!wants_leaf(rewrite, LEAF_TOPOLOGY_V2))
        return;
    *next++ = (struct level){LEVEL_CORE, shifts->cluster, rewrite->per_cluster};
    if (topology->clusters > 1)
        *next++ = (struct level){LEVEL_MODULE, shifts->die, rewrite->per_die};
    if (topology->dies > 1)
        *next = (struct level){LEVEL_DIE, shifts->socket, rewrite->per_socket};
    put_levels(rewrite, LEAF_TOPOLOGY_V2, levels);
}

/* To AMD a die is a node, numbered across the machine. */
static void write_amd_ids(struct rewrite *rewrite)
{
    const struct topology *topology = rewrite->topology;
    uint32_t within_socket = rewrite->apic_id & ((1U << rewrite->shifts.socket) - 1);
    uint32_t node = rewrite->position.socket * topology->dies + rewrite->position.die;

    *offer(rewrite, LEAF_AMD_IDS, 0) = (struct cpuid_leaf){
        .function = LEAF_AMD_IDS,
        .eax = rewrite->apic_id,
        .ebx = field_wrap(IDS_EBX_CORE_ID, within_socket >> rewrite->shifts.core) |
               field_clamp(IDS_EBX_THREADS_PER_CORE, topology->threads - 1),
        .ecx = field_wrap(IDS_ECX_NODE_ID, node) |
               field_clamp(IDS_ECX_NODES_PER_SOCKET, topology->dies - 1),
    };
}

/*
 * On Zen 1, Linux takes every eight APIC IDs to share an L3, whatever the cache leaf says. Where
 * that would be wrong, the guest is told of the next generation's model.
 */
static void leave_zen_1(struct rewrite *rewrite)
{
    enum {
        FAMILY_AND_MODEL_PAIR = 0x0ffe0f00, /* all but the low five bits of the model */
        ZEN_1 = 0x00800f00,                 /* family 0x17, models below 0x20 */
        ZEN_2_MODELS = 0x00030000,
        IDS_OF_AN_L3 = 8,
    };
    struct cpuid_leaf *features = offer(rewrite, LEAF_FEATURES, 0);
    bool one_l3 = rewrite->per_die == topology_vcpus(rewrite->topology) &&
                  1U << rewrite->shifts.socket <= IDS_OF_AN_L3;

    if ((features->eax & FAMILY_AND_MODEL_PAIR) == ZEN_1 && !one_l3)
        features->eax |= ZEN_2_MODELS;
}

static void write_amd(struct rewrite *rewrite)
{
    const struct apic_shifts *shifts = &rewrite->shifts;
    const struct level levels[MAX_LEVELS] = {
        {AMD_LEVEL_CORE, shifts->core, rewrite->topology->threads},
        {AMD_LEVEL_COMPLEX, shifts->cluster, rewrite->per_cluster},
        {AMD_LEVEL_DIE, shifts->die, rewrite->per_die},
        {AMD_LEVEL_SOCKET, shifts->socket, rewrite->per_socket},
    };

    offer(rewrite, LEAF_EXTENDED_FEATURES, 0)->ecx |=
        EXTENDED_ECX_TOPOEXT | (rewrite->per_socket > 1 ? EXTENDED_ECX_CMP_LEGACY : 0);
    offer(rewrite, LEAF_SIZES, 0)->ecx |= field_clamp(SIZES_ECX_THREADS, rewrite->per_socket - 1) |
                                          field_clamp(SIZES_ECX_APIC_ID_SIZE, shifts->socket);
    write_caches(rewrite, LEAF_AMD_CACHES);
    if (rewrite->topology->hides_l3)
        offer(rewrite, LEAF_L2_AND_L3, 0)->edx = 0;
    write_amd_ids(rewrite);
    leave_zen_1(rewrite);
    if (wants_leaf(rewrite, LEAF_AMD_TOPOLOGY))
        put_levels(rewrite, LEAF_AMD_TOPOLOGY, levels);
    drop_from(rewrite->table, LEAF_INTEL_CACHES, 0);
}

static void write_intel(struct rewrite *rewrite)
{
    write_caches(rewrite, LEAF_INTEL_CACHES);
    drop_from(rewrite->table, LEAF_AMD_CACHES, 0);
    drop_from(rewrite->table, LEAF_AMD_IDS, 0);
    drop_from(rewrite->table, LEAF_AMD_TOPOLOGY, 0);
}

/* Topology in leaves that are mostly about something else. Our cores are all of one kind. */
static void erase_host_traces(struct rewrite *rewrite)
{
    struct cpuid_table *table = rewrite->table;
    uint32_t tlb_sharing = field_clamp(TLB_EDX_SHARING, (1U << rewrite->shifts.core) - 1);

    for (struct cpuid_leaf *leaf = table->leaves; leaf < table->leaves + table->count; leaf++) {
        if (leaf->function == LEAF_MORE_FEATURES && leaf->index == 0)
            leaf->edx &= ~MORE_FEATURES_EDX_HYBRID;
        else if (leaf->function == LEAF_INTEL_TLBS && field_get(TLB_EDX_TYPE, leaf->edx))
            replace(&leaf->edx, TLB_EDX_SHARING, tlb_sharing);
        else if (leaf->function == LEAF_EXTENDED_FEATURES)
            leaf->ecx &=
                ~(EXTENDED_ECX_CMP_LEGACY | EXTENDED_ECX_NODE_ID_MSR | EXTENDED_ECX_TOPOEXT);
        else if (leaf->function == LEAF_SIZES)
            leaf->ecx &= ~(SIZES_ECX_THREADS | SIZES_ECX_APIC_ID_SIZE);
    }
    drop_from(table, LEAF_INTEL_CORE_TYPE, 0);
}

int cpuid_apply_topology(struct cpuid_table *table, const struct topology *topology, uint32_t vcpu,
                         struct error *error)
{
    struct rewrite rewrite = {
        .table = table,
        .topology = topology,
        .shifts = x86_apic_shifts(topology),
        .position = topology_position(topology, vcpu),
        .apic_id = x86_apic_id(topology, vcpu),
        .per_cluster = topology->threads * topology->cores,
        .per_die = topology->threads * topology->cores * topology->clusters,
        .per_socket = topology->threads * topology_cores_per_socket(topology),
        .amd = cpuid_vendor(table) == VENDOR_AMD,
    };

    erase_host_traces(&rewrite);
    write_features(&rewrite);
    write_levels(&rewrite);
    if (rewrite.amd)
        write_amd(&rewrite);
    else
        write_intel(&rewrite);
    if (rewrite.overflowed)
        return error_failed(error, E2BIG,
                            "the host's CPUID table leaves no room for the topology leaves within "
                            "KVM's limit of %d entries",
                            CPUID_MAX_LEAVES);
    return 0;
}
