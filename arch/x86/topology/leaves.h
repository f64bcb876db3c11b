/* The CPUID leaves and fields that the host reads or writes, from Intel's SDM and AMD's APM. */
#pragma once

#include <stdint.h>

#define LEAF_VENDOR 0x0U
#define LEAF_FEATURES 0x1U
#define LEAF_INTEL_CACHES 0x4U
#define LEAF_MORE_FEATURES 0x7U
#define LEAF_TOPOLOGY 0xbU
#define LEAF_XSAVE 0xdU
#define LEAF_INTEL_TLBS 0x18U
#define LEAF_INTEL_CORE_TYPE 0x1aU
#define LEAF_TOPOLOGY_V2 0x1fU
#define LEAF_HYPERVISOR 0x40000000U
#define LEAF_EXTENDED 0x80000000U
#define LEAF_EXTENDED_FEATURES 0x80000001U
#define LEAF_BRAND 0x80000002U
#define LEAF_POWER 0x80000007U
#define LEAF_SIZES 0x80000008U
#define LEAF_AMD_CACHES 0x8000001dU
#define LEAF_AMD_IDS 0x8000001eU
#define LEAF_AMD_TOPOLOGY 0x80000026U

/* A field is its mask within a register. */
#define FIELD(high, low) ((0xffffffffU >> (31 - (high))) & (0xffffffffU << (low)))

#define FEATURES_EBX_APIC_ID FIELD(31, 24)
#define FEATURES_EBX_LOGICAL_COUNT FIELD(23, 16)
#define FEATURES_ECX_MONITOR FIELD(3, 3)
#define FEATURES_ECX_VMX FIELD(5, 5)
#define FEATURES_ECX_PCID FIELD(17, 17)
#define FEATURES_ECX_X2APIC FIELD(21, 21)
#define FEATURES_ECX_TSC_DEADLINE FIELD(24, 24)
#define FEATURES_ECX_HYPERVISOR FIELD(31, 31)
#define FEATURES_EDX_APIC FIELD(9, 9)
#define FEATURES_EDX_HTT FIELD(28, 28)
#define MORE_FEATURES_EBX_TSC_ADJUST FIELD(1, 1)
#define MORE_FEATURES_EBX_INVPCID FIELD(10, 10)
#define MORE_FEATURES_EDX_HYBRID FIELD(15, 15)
#define MORE_FEATURES_EDX_SPEC_CTRL FIELD(26, 26)
#define MORE_FEATURES_EDX_ARCH_CAPABILITIES FIELD(29, 29)
#define MORE_FEATURES_2_EDX_BHI_CTRL FIELD(4, 4)
#define EXTENDED_ECX_CMP_LEGACY FIELD(1, 1)
#define EXTENDED_ECX_SVM FIELD(2, 2)
#define EXTENDED_ECX_NODE_ID_MSR FIELD(19, 19)
#define EXTENDED_ECX_TOPOEXT FIELD(22, 22)
#define EXTENDED_EDX_NX FIELD(20, 20)
#define POWER_EDX_INVARIANT_TSC FIELD(8, 8)

#define CACHE_EAX_TYPE FIELD(4, 0)
#define CACHE_EAX_LEVEL FIELD(7, 5)
#define CACHE_EAX_SELF_INITIALISING FIELD(8, 8)
#define CACHE_EAX_SHARING FIELD(25, 14)
#define CACHE_EAX_CORES FIELD(31, 26)
#define CACHE_EBX_LINE_SIZE FIELD(11, 0)
#define CACHE_EBX_WAYS FIELD(31, 22)
#define TLB_EDX_TYPE FIELD(4, 0)
#define TLB_EDX_SHARING FIELD(25, 14)

#define LEVEL_EAX_SHIFT FIELD(4, 0)
#define LEVEL_ECX_TYPE FIELD(15, 8)

#define SIZES_EBX_IBPB FIELD(12, 12)
#define SIZES_EBX_IBRS FIELD(14, 14)
#define SIZES_ECX_THREADS FIELD(7, 0)
#define SIZES_ECX_APIC_ID_SIZE FIELD(15, 12)
#define IDS_EBX_CORE_ID FIELD(7, 0)
#define IDS_EBX_THREADS_PER_CORE FIELD(15, 8)
#define IDS_ECX_NODE_ID FIELD(7, 0)
#define IDS_ECX_NODES_PER_SOCKET FIELD(10, 8)

enum cache_type {
    CACHE_NONE,
    CACHE_DATA,
    CACHE_INSTRUCTION,
    CACHE_UNIFIED,
};

/* Level types of leaves 0xB and 0x1F, then those of leaf 0x80000026. */
enum level_type {
    LEVEL_NONE = 0,
    LEVEL_THREAD = 1,
    LEVEL_CORE = 2,
    LEVEL_MODULE = 3,
    LEVEL_DIE = 5,

    AMD_LEVEL_CORE = 1,
    AMD_LEVEL_COMPLEX = 2,
    AMD_LEVEL_DIE = 3,
    AMD_LEVEL_SOCKET = 4,
};

static inline uint32_t field_get(uint32_t field, uint32_t word)
{
    return (word & field) >> __builtin_ctz(field);
}

/* For an ID: a narrow field keeps its low bits. */
static inline uint32_t field_wrap(uint32_t field, uint32_t value)
{
    return (value << __builtin_ctz(field)) & field;
}

/* For a count: a narrow field holds its greatest value. */
static inline uint32_t field_clamp(uint32_t field, uint32_t value)
{
    return value > field_get(field, field) ? field : field_wrap(field, value);
}
