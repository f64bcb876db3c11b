/* Finds a vCPU's place in the machine from CPUID alone, as a kernel does. */
#include "guest/runtime.h"

#define LEAF_VENDOR 0x0
#define LEAF_CACHES_INTEL 0x4
#define LEAF_TOPOLOGY 0xb
#define LEAF_TOPOLOGY_V2 0x1f
#define LEAF_CACHES_AMD 0x8000001d
#define VENDOR_EBX_AMD 0x68747541   /* "Auth" */
#define VENDOR_EBX_HYGON 0x6f677948 /* "Hygo" */

#define LEVEL_SHIFT(regs) ((regs).eax & 0x1f)
#define LEVEL_TYPE(regs) ((regs).ecx >> 8 & 0xff)
#define CACHE_TYPE(regs) ((regs).eax & 0x1f)
#define CACHE_SHARERS_MINUS_ONE(regs) ((regs).eax >> 14 & 0xfff)

enum level_type {
    LEVEL_INVALID,
    LEVEL_SMT,
    LEVEL_CORE,
    LEVEL_MODULE,
    LEVEL_TILE,
    LEVEL_DIE
};

bool is_amd(void)
{
    uint32_t vendor = cpuid(LEAF_VENDOR, 0).ebx;

    return vendor == VENDOR_EBX_AMD || vendor == VENDOR_EBX_HYGON;
}

/* The vCPUs that share a cache have the same APIC ID, apart from the bits that span the sharers. */
static uint32_t last_level_cache(uint32_t apic_id)
{
    uint32_t leaf = is_amd() ? LEAF_CACHES_AMD : LEAF_CACHES_INTEL;
    uint32_t span = 0;
    struct cpuid cache;

    for (uint32_t subleaf = 0; CACHE_TYPE(cache = cpuid(leaf, subleaf)); subleaf++)
        span = CACHE_SHARERS_MINUS_ONE(cache);
    for (; span; span >>= 1)
        apic_id >>= 1;
    return apic_id;
}

/* Each level names the bits of the APIC ID up to its shift; what is left is the socket. */
void decode_position(struct abi_position *position)
{
    bool has_v2 = cpuid(LEAF_VENDOR, 0).eax >= LEAF_TOPOLOGY_V2 && cpuid(LEAF_TOPOLOGY_V2, 0).ebx;
    uint32_t leaf = has_v2 ? LEAF_TOPOLOGY_V2 : LEAF_TOPOLOGY;
    struct cpuid level = cpuid(leaf, 0);
    uint32_t apic_id = level.edx;
    uint32_t used_bits = 0;

    for (uint32_t subleaf = 1; LEVEL_TYPE(level) != LEVEL_INVALID; level = cpuid(leaf, subleaf++)) {
        uint32_t index = (apic_id & ((1U << LEVEL_SHIFT(level)) - 1)) >> used_bits;

        if (LEVEL_TYPE(level) == LEVEL_SMT)
            position->thread = index;
        else if (LEVEL_TYPE(level) == LEVEL_CORE)
            position->core = index;
        else if (LEVEL_TYPE(level) == LEVEL_MODULE)
            position->cluster = index;
        else if (LEVEL_TYPE(level) == LEVEL_DIE)
            position->die = index;
        used_bits = LEVEL_SHIFT(level);
    }
    position->hw_id = apic_id;
    position->socket = apic_id >> used_bits;
    if (boot->vcpus > 1)
        position->last_level_cache = last_level_cache(apic_id);
}
