/* KVM's own event counts for a VM or a vCPU, from its binary statistics. */
#pragma once

#include "vmm/ioctl.h"

/* The statistics that only ever grow; gauges and histograms are left out. */
struct counter {
    char name[48];
    size_t slot; /* in `values` */
    uint64_t marked;
};

struct counters {
    int fd;
    size_t count; /* zero where the kernel offers none */
    struct counter *list;
    uint64_t *values;
    size_t slots;
    uint32_t data_offset;
    uint32_t blocking_offset; /* of a vCPU's `blocking` gauge in the file; zero if it has none */
};

/* `owner_fd` is a VM or a parked vCPU: asking a running one would block. Reading never does. */
int counters_open(struct counters *counters, const struct kvm *kvm, int owner_fd,
                  struct error *error);
/* The same from a statistics descriptor, which counters_close() closes even after a failure. */
int counters_adopt(struct counters *counters, int fd, struct error *error);
void counters_close(struct counters *counters);

int counters_read(struct counters *counters, struct error *error);

/* Whether a halted vCPU's thread sleeps now: 1, 0 or an error. Any thread may ask. */
int counters_blocking(const struct counters *counters, struct error *error);

/* Reads them, and makes that the point that counters_since_mark() counts from. */
int counters_mark(struct counters *counters, struct error *error);

/* As of the last read. */
uint64_t counters_since_mark(const struct counters *counters, size_t index);

/* The index of a counter, or -ENOENT. */
int counters_find(const struct counters *counters, const char *name);
