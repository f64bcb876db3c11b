/* What an architecture provides to boot Linux. */
#pragma once

#include "vmm/linux/kernel.h"
#include "vmm/state.h"

#define LINUX_COMMAND_LINE_BYTES 2048 /* COMMAND_LINE_SIZE, on both architectures */

/* What has been loaded. Addresses are guest-physical. */
struct linux_boot {
    uint64_t memory_bytes;
    const struct distances *distances; /* if it has several nodes */
    uint64_t entry;
    uint64_t initramfs, initramfs_bytes;
    struct span setup_header;
    char command_line[LINUX_COMMAND_LINE_BYTES];
};

struct arch_linux {
    uint16_t machine;      /* as ELF numbers them */
    uint64_t ram_base;     /* of a bank that holds KERNEL_MAX_END, or all of a smaller memory */
    const char *arguments; /* for the kernel's command line */
    bool shows_clusters;   /* whether a cluster in sysfs is ours; on x86 it is an L2 cache */

    /* As in struct platform. The second writes the tables from which Linux learns its machine. */
    int (*map_memory)(struct vm *vm, uint64_t bytes, struct error *error);
    int (*describe)(struct vm *vm, const struct linux_boot *boot, struct error *error);
    int (*set_entry)(struct vcpu *vcpu, const struct linux_boot *boot, struct error *error);
    /* Optional: whether this host's KVM keeps a guest from seeing the caches that we describe. */
    bool (*loses_caches)(void);
};

extern const struct arch_linux arch_linux;
