/* Lists and sets of host CPUs. */
#pragma once

#include "vmm/error.h"
#include "vmm/util.h"

#define HOST_MAX_CPUS 8192

/*
 * Zeroed memory for tables by CPU, of which a host uses only the start. Unlike calloc() it touches
 * no page, which a short run would notice. NULL if memory ran out. A leak checker does not look
 * inside, so it must not hold the only pointer to anything.
 */
void *sparse_alloc(size_t bytes);
void sparse_free(void *memory, size_t bytes); /* accepts NULL */

/* CPU numbers in the order given; one may repeat. Its owner gives it space for HOST_MAX_CPUS. */
struct cpu_list {
    uint32_t count;
    uint16_t *cpus;
};

/*
 * Reads "0,2-5" and "0-14:2" as taskset does, and "25-27,^26" as libvirt does. `what` names the
 * setting in the message.
 */
int cpu_list_parse(const char *what, const char *text, struct cpu_list *list, struct error *error);

/* The calling thread's affinity, in ascending order. */
int cpu_list_allowed(struct cpu_list *list, struct error *error);

/* Appends "0,2-5" to the string in text[size]. */
void cpu_list_append(char *text, size_t size, const struct cpu_list *list);

bool cpu_list_has(const struct cpu_list *list, uint32_t cpu);

/* All zeroes is the empty set. The layout is the kernel's, for affinity and for NUMA nodes. */
struct cpu_set {
    uint64_t words[HOST_MAX_CPUS / 64];
};

static inline bool cpu_set_has(const struct cpu_set *set, int cpu)
{
    return set->words[cpu / 64] >> cpu % 64 & 1;
}

/* Returns whether the CPU is new to the set. */
static inline bool cpu_set_add(struct cpu_set *set, int cpu)
{
    bool is_new = !cpu_set_has(set, cpu);

    set->words[cpu / 64] |= 1ULL << cpu % 64;
    return is_new;
}

/* Keeps the entries that are in the set, or those that are not. */
void cpu_list_filter(struct cpu_list *list, const struct cpu_set *set, bool members);
