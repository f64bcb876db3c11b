#include "vmm/linux/machine.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "vmm/linux/initramfs.h"
#include "vmm/memory.h"
#include "vmm/vm.h"

#define CONSOLE_ADDRESS (ABI_DEVICE_BASE + 0x1000)

/* The monitor stops the VM between phases, which Linux would otherwise report as a lock-up. */
#define ARGUMENTS                                                                          \
    "earlycon=uart8250,mmio,%#llx keep_bootcon 8250.nr_uarts=0 quiet panic=-1 oops=panic " \
    "nosoftlockup rcupdate.rcu_cpu_stall_suppress=1 cryptomgr.notests"

/* What Linux needs beside its image and its files, to get as far as /init. */
#define WORKING_BYTES (32 * MIB)
#define WORKING_BYTES_PER_VCPU (1 * MIB)

static struct linux_vm *machine_of(const struct vm *vm)
{
    return (struct linux_vm *)vm->config.platform;
}

/*
 * Opens the files and places them; whatever the outcome, call close_files(). The initramfs follows
 * the kernel, and is in memory twice while Linux unpacks it.
 */
static int lay_out(const struct linux_config *config, uint32_t vcpus, bool to_boot,
                   struct linux_files *files, struct linux_boot *boot, struct error *error)
{
    *files = (struct linux_files){.init = config->init};
    TRY(kernel_file_open(&files->kernel, config->kernel, to_boot, error));
    if (config->program)
        TRY(file_map("the program", config->program, &files->program, error));

    const struct kernel *kernel = &files->kernel.kernel;
    uint64_t initramfs = align_up(kernel->end, ABI_LARGE_PAGE_BYTES);
    uint64_t bytes = initramfs_write(files->init, files->program, NULL);
    uint64_t needed = initramfs + 2 * bytes + WORKING_BYTES + vcpus * WORKING_BYTES_PER_VCPU;

    if (initramfs + bytes > KERNEL_MAX_END)
        return error_input(error, "the kernel and the program exceed %llu MiB; use smaller ones",
                           KERNEL_MAX_END / MIB);
    if (needed > config->memory_bytes)
        return error_input(error,
                           "the kernel %s is too big for %llu MiB of memory; use --memory %" PRIu64
                           "M or more",
                           config->kernel, config->memory_bytes / MIB, divide_up(needed, MIB));
    *boot = (struct linux_boot){
        .memory_bytes = align_up(config->memory_bytes, MIB),
        .entry = arch_linux.ram_base + kernel->entry,
        .initramfs = arch_linux.ram_base + initramfs,
        .initramfs_bytes = bytes,
        .setup_header = kernel->setup_header,
    };

    int length = snprintf(boot->command_line, sizeof(boot->command_line), ARGUMENTS " %s %s",
                          CONSOLE_ADDRESS, arch_linux.arguments, config->append);
    if (length >= LINUX_COMMAND_LINE_BYTES)
        return error_input(error, "the kernel's command line is over %d bytes; shorten --append",
                           LINUX_COMMAND_LINE_BYTES - 1);
    return 0;
}

static void close_files(struct linux_files *files)
{
    kernel_file_close(&files->kernel);
    file_unmap(&files->program);
}

int linux_check(const struct linux_config *config, uint32_t vcpus, struct error *error)
{
    struct linux_files files;
    struct linux_boot boot;
    int status = lay_out(config, vcpus, false, &files, &boot, error);

    close_files(&files);
    return status;
}

static int map_memory(struct vm *vm, struct error *error)
{
    return arch_linux.map_memory(vm, machine_of(vm)->boot.memory_bytes, error);
}

static int load(struct vm *vm, struct error *error)
{
    const struct linux_boot *boot = &machine_of(vm)->boot;
    const struct linux_files *files = &machine_of(vm)->files;
    const struct kernel *kernel = &files->kernel.kernel;
    unsigned char *ram = memory_at(vm, arch_linux.ram_base, kernel->end);

    for (size_t i = 0; i < kernel->segment_count; i++)
        memcpy(ram + kernel->segments[i].address, kernel->segments[i].contents.start,
               kernel->segments[i].contents.bytes);
    initramfs_write(files->init, files->program,
                    memory_at(vm, boot->initramfs, boot->initramfs_bytes));
    return arch_linux.describe(vm, boot, error);
}

static int set_entry(struct vcpu *vcpu, struct error *error)
{
    return arch_linux.set_entry(vcpu, &machine_of(vcpu->vm)->boot, error);
}

static bool add_piece(struct linux_vm *machine, const struct vm *vm, uint64_t number)
{
    unsigned char *piece = memory_at(vm, number * LINUX_PIECE_BYTES, LINUX_PIECE_BYTES);

    if (!piece || machine->piece_count == LINUX_BLOCK_PIECES)
        return false;
    machine->pieces[machine->piece_count++] = piece;
    return true;
}

/* Called with the VM's lock held. */
static enum exit_type answer_mmio(struct vcpu *vcpu)
{
    struct linux_vm *machine = machine_of(vcpu->vm);
    struct kvm_run *run = vcpu->run;
    uint64_t reg = run->mmio.phys_addr - CONSOLE_ADDRESS;
    uint32_t value;

    memcpy(&value, run->mmio.data, sizeof(value));
    if (run->mmio.phys_addr == LINUX_MMIO_DOORBELL)
        return machine->piece_count == LINUX_BLOCK_PIECES ? EXIT_CALL : EXIT_FAULT;
    if (run->mmio.phys_addr == LINUX_MMIO_PIECE)
        return add_piece(machine, vcpu->vm, value) ? EXIT_MMIO : EXIT_FAULT;
    if (reg < CONSOLE_REGISTERS && run->mmio.is_write)
        console_write(&machine->console, reg, run->mmio.data[0]);
    else if (reg < CONSOLE_REGISTERS)
        run->mmio.data[0] = console_read(&machine->console, reg);
    else if (!run->mmio.is_write)
        memset(run->mmio.data, UINT8_MAX, sizeof(run->mmio.data));
    return EXIT_MMIO;
}

/* Linux probes for devices that are not here. As on a real bus, it reads all ones from them. */
static enum exit_type answer_exit(struct vcpu *vcpu)
{
    struct kvm_run *run = vcpu->run;

    if (run->exit_reason == KVM_EXIT_IO) {
        memset((char *)run + run->io.data_offset, UINT8_MAX, (size_t)run->io.size * run->io.count);
        return EXIT_PIO;
    }
    if (run->exit_reason != KVM_EXIT_MMIO)
        return EXIT_FAULT;
    pthread_mutex_lock(&vcpu->vm->lock);
    enum exit_type type = answer_mmio(vcpu);
    pthread_mutex_unlock(&vcpu->vm->lock);
    return type;
}

static enum action answer_call(struct vcpu *vcpu)
{
    return vcpu->vm->hooks.batch_done(vcpu->vm->hooks.context, vcpu);
}

int linux_create(struct linux_vm *machine, const struct kvm *kvm, const struct vm_config *vm_config,
                 const struct linux_config *config, const struct vm_hooks *hooks,
                 struct error *error)
{
    struct vm_config complete = *vm_config;

    *machine = (struct linux_vm){{map_memory, load, set_entry, answer_exit, answer_call}};
    complete.platform = &machine->platform;
    complete.irqchip = IRQCHIP_FULL;
    complete.arena_bytes = config->memory_bytes; /* at most this much lies there */

    int status = lay_out(config, topology_vcpus(&complete.topology), true, &machine->files,
                         &machine->boot, error);
    if (status == 0)
        status = vm_create(kvm, &complete, hooks, &machine->vm, error);
    close_files(&machine->files);
    return status;
}

int linux_wait(struct linux_vm *machine, struct watchdog *watchdog, struct error *error)
{
    struct vm *vm = machine->vm;
    int status = vm_wait(vm, watchdog, error);

    if (status == 0 || error->kind != ERROR_FAILED ||
        (vm->faulted && vm->faulted->last_exit.type != EXIT_FAULT))
        return status;

    /* The registers would only show the code that resets the machine. */
    uint32_t reason = vm->faulted ? vm->faulted->run->exit_reason : KVM_EXIT_UNKNOWN;
    if (reason == KVM_EXIT_SHUTDOWN || reason == KVM_EXIT_SYSTEM_EVENT)
        status = error_failed(error, EIO, "Linux panicked or shut down");
    else
        error->message[strlen(error->message) - vm->fault.dump_length] = '\0';
    vm->fault = (struct guest_fault){0};
    console_quote(&machine->console, error->message, sizeof(error->message));
    return status;
}
