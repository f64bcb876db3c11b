/* The host's CPUs: which we may use, and what they share. */
#pragma once

#include "vmm/topology.h"

#define HOST_MAX_CPUS 8192
#define HOST_CPU_ROOT "/sys/devices/system/cpu"

/* CPU numbers in the order given; one may repeat. */
struct cpu_list {
    uint32_t count;
    uint16_t *cpus;
};

/* Reads "0,2-5" and "0-14:2" as taskset does. `what` names the setting in the message. */
int cpu_list_parse(const char *what, const char *text, struct cpu_list *list, struct error *error);

/* The calling thread's affinity, in ascending order. */
int cpu_list_allowed(struct cpu_list *list, struct error *error);

/* Appends "0,2-5" to the string in text[size]. */
void cpu_list_append(char *text, size_t size, const struct cpu_list *list);

void cpu_list_free(struct cpu_list *list);

bool cpu_list_has(const struct cpu_list *list, uint32_t cpu);

/*
 * The CPUs of `cpu`'s core (RELATION_SMT_SIBLING) or socket (RELATION_SAME_SOCKET), itself
 * included. Reads one file. False, with an empty list, if sysfs does not say.
 */
bool host_cpu_group(const char *root, uint32_t cpu, enum relation within, struct cpu_list *group);

/* False if sysfs does not say. `root` is HOST_CPU_ROOT, or a copy of it in tests. */
bool host_cpu_relation(const char *root, uint32_t a, uint32_t b, enum relation *relation);
