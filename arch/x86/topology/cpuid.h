/* A topology as an x86 guest sees it: APIC IDs and CPUID leaves. Pure, and built on every host. */
#pragma once

#include "vmm/topology.h"

#define CPUID_MAX_LEAVES 256 /* what KVM_SET_CPUID2 accepts */

/* These two are laid out as KVM's, which only an x86 host has headers for. */
struct cpuid_leaf {
    uint32_t function;
    uint32_t index;
    uint32_t indexed; /* whether ECX selects among several leaves of this function */
    uint32_t eax, ebx, ecx, edx;
    uint32_t padding[3];
};

struct cpuid_table {
    uint32_t count, padding;
    struct cpuid_leaf leaves[CPUID_MAX_LEAVES];
};

enum x86_vendor {
    VENDOR_INTEL,
    VENDOR_AMD,
};

/* Where each level's field starts in an APIC ID. The thread's starts at bit 0. */
struct apic_shifts {
    uint32_t core, cluster, die, socket;
};

struct apic_shifts x86_apic_shifts(const struct topology *topology);

/* Refuses a shape that this vendor's CPUID leaves cannot describe. */
int x86_topology_check(const struct topology *topology, enum x86_vendor vendor,
                       struct error *error);

uint32_t x86_apic_id(const struct topology *topology, uint32_t vcpu);

/* NULL if the table has no such leaf. */
struct cpuid_leaf *cpuid_find(struct cpuid_table *table, uint32_t function, uint32_t index);

/* Hygon counts as AMD, and every other maker as Intel. */
enum x86_vendor cpuid_vendor(const struct cpuid_table *table);

/* A minimal processor of this vendor, for showing a topology where there is no KVM to ask. */
void cpuid_model_processor(enum x86_vendor vendor, struct cpuid_table *table);

/*
 * Rewrites every leaf that speaks of topology or cache sharing, so that none of the host's values
 * is left, for one vCPU. Feature leaves and cache sizes stay. The topology must have been checked.
 */
int cpuid_apply_topology(struct cpuid_table *table, const struct topology *topology, uint32_t vcpu,
                         struct error *error);
