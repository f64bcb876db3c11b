/*
 * A VM that boots Linux directly, with no firmware. It has RAM, an interrupt controller, a console,
 * and the doorbell of guest/linux/abi.h, through which /init calls hooks.batch_done.
 *
 * The caller must keep it from a back end that interprets kernel code.
 */
#pragma once

#include "guest/linux/abi.h"
#include "vmm/linux/arch.h"
#include "vmm/linux/console.h"
#include "vmm/linux/file.h"
#include "vmm/linux/initramfs.h"
#include "vmm/watchdog.h"

struct linux_config {
    const char *kernel;                    /* its path */
    char append[LINUX_COMMAND_LINE_BYTES]; /* more of its command line */
    struct initramfs initramfs;
    uint64_t memory_bytes;
    const struct distances *distances; /* needed with several nodes */
    /* Optional: is called before any RAM is touched, to place it. */
    void (*place)(const struct vm *vm, const void *context);
    const void *context;
    bool warm; /* its RAM is backed, and mapped if KVM can, before it boots */
};

struct linux_vm {
    struct platform platform; /* first, so that a VM's platform leads here */
    struct vm *vm;
    struct linux_boot boot;
    /* Only while the VM is made. */
    const struct linux_config *config;
    struct kernel_file kernel;

    /* Under vm->lock. */
    struct console console;
    uint64_t window;    /* the page that LINUX_WINDOW_REQUEST named, or zero */
    bool window_is_ram; /* still */
    size_t piece_count;
    unsigned char *pieces[LINUX_BLOCK_PIECES]; /* of the block; all there once /init has rung */
};

/* Refuses files and sizes that cannot boot, as ERROR_INPUT. It makes no VM. */
int linux_check(const struct linux_config *config, uint32_t vcpus, struct error *error);

/* Leaves every vCPU parked. `machine` must not move. Nothing is held after a failure. */
int linux_create(struct linux_vm *machine, const struct kvm *kvm, const struct vm_config *vm_config,
                 const struct linux_config *config, const struct vm_hooks *hooks,
                 struct error *error);

/* As vm_wait(), but a panic or a hang is told with the end of the console. */
int linux_wait(struct linux_vm *machine, struct watchdog *watchdog, struct error *error);
