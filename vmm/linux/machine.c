#include "vmm/linux/machine.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "vmm/linux/initramfs.h"
#include "vmm/memory.h"
#include "vmm/threads.h"
#include "vmm/vm.h"

#define CONSOLE_ADDRESS (ABI_DEVICE_BASE + 0x1000)

/*
 * The console takes two exits for each character, so `quiet` comes before it. The monitor stops the
 * VM between phases, which Linux would otherwise report as a lock-up.
 */
#define ARGUMENTS                                                                          \
    "quiet earlycon=uart8250,mmio,%#llx keep_bootcon 8250.nr_uarts=0 panic=-1 oops=panic " \
    "nosoftlockup rcupdate.rcu_cpu_stall_suppress=1 cryptomgr.notests"

/* What Linux needs beside its image and its files, to get as far as /init. */
#define WORKING_BYTES (32 * MIB)
#define WORKING_BYTES_PER_VCPU (1 * MIB)

static struct linux_vm *machine_of(const struct vm *vm)
{
    return (struct linux_vm *)vm->config.platform;
}

/* The initramfs follows the kernel, and is unpacked into a tmpfs of half the remaining memory. */
static int lay_out(const struct linux_config *config, uint32_t vcpus, const struct kernel *kernel,
                   struct linux_boot *boot, struct error *error)
{
    uint64_t initramfs = align_up(kernel->end, ABI_LARGE_PAGE_BYTES);
    uint64_t bytes = initramfs_bytes(&config->initramfs);
    uint64_t needed = initramfs + 3 * bytes + WORKING_BYTES + vcpus * WORKING_BYTES_PER_VCPU;

    if (initramfs + bytes > KERNEL_MAX_END)
        return error_input(error, "the kernel and the files exceed %llu MiB; put in less",
                           KERNEL_MAX_END / MIB);
    if (needed > config->memory_bytes)
        return error_input(
            error,
            "the kernel %s%s is too big for %llu MiB of memory; use --memory %" PRIu64 "M or more",
            config->kernel, config->initramfs.count ? ", with the files," : "",
            config->memory_bytes / MIB, divide_up(needed, MIB));
    *boot = (struct linux_boot){
        .memory_bytes = align_up(config->memory_bytes, MIB),
        .distances = config->distances,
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

int linux_check(const struct linux_config *config, uint32_t vcpus, struct error *error)
{
    struct kernel_file file;
    struct linux_boot boot;

    TRY(kernel_file_open(&file, config->kernel, false, error));

    int status = lay_out(config, vcpus, &file.kernel, &boot, error);

    kernel_file_close(&file);
    return status;
}

static int map_memory(struct vm *vm, struct error *error)
{
    TRY(arch_linux.map_memory(vm, machine_of(vm)->boot.memory_bytes, error));
    if (machine_of(vm)->config->place)
        machine_of(vm)->config->place(vm, machine_of(vm)->config->context);
    return 0;
}

static int load(struct vm *vm, struct error *error)
{
    const struct linux_boot *boot = &machine_of(vm)->boot;
    const struct linux_config *config = machine_of(vm)->config;
    const struct kernel *kernel = &machine_of(vm)->kernel.kernel;
    unsigned char *ram = memory_at(vm, arch_linux.ram_base, kernel->end);

    for (size_t i = 0; i < kernel->segment_count; i++)
        memcpy(ram + kernel->segments[i].address, kernel->segments[i].contents.start,
               kernel->segments[i].contents.bytes);
    TRY(initramfs_write(&config->initramfs, memory_at(vm, boot->initramfs, boot->initramfs_bytes),
                        error));
    return arch_linux.describe(vm, boot, error);
}

static int set_entry(struct vcpu *vcpu, struct error *error)
{
    const struct linux_vm *machine = machine_of(vcpu->vm);

    TRY(arch_linux.set_entry(vcpu, &machine->boot, error));
    if (machine->config->warm && vcpu->index == 0)
        memory_warm(vcpu);
    return 0;
}

static bool add_piece(struct linux_vm *machine, const struct vm *vm, uint64_t number)
{
    unsigned char *piece = memory_at(vm, number * LINUX_PIECE_BYTES, LINUX_PIECE_BYTES);

    if (!piece || machine->piece_count == LINUX_BLOCK_PIECES)
        return false;
    machine->pieces[machine->piece_count++] = piece;
    return true;
}

/* The VM must stand still while its memory changes, so the request counts as a call. */
static enum exit_type print(struct linux_vm *machine, uint64_t reg, uint8_t character)
{
    console_write(&machine->console, reg, character);

    const char *request = character == '\n' && !machine->window && !machine->piece_count
                              ? strstr(machine->console.text, LINUX_WINDOW_REQUEST)
                              : NULL;

    if (!request)
        return EXIT_MMIO;
    machine->window = strtoull(request + strlen(LINUX_WINDOW_REQUEST), NULL, 16);
    machine->window_is_ram = true;
    return EXIT_CALL;
}

/* Called with the VM's lock held. */
static enum exit_type answer_mmio(struct vcpu *vcpu)
{
    struct linux_vm *machine = machine_of(vcpu->vm);
    struct kvm_run *run = vcpu->run;
    uint64_t address = run->mmio.phys_addr, reg = address - CONSOLE_ADDRESS;
    uint32_t value;

    memcpy(&value, run->mmio.data, sizeof(value));
    if (machine->window && address - machine->window < LINUX_PIECE_BYTES && run->mmio.is_write)
        address += ABI_DEVICE_BASE - machine->window;
    if (address == LINUX_MMIO_DOORBELL)
        return machine->piece_count == LINUX_BLOCK_PIECES ? EXIT_CALL : EXIT_FAULT;
    if (address == LINUX_MMIO_PIECE)
        return add_piece(machine, vcpu->vm, value) ? EXIT_MMIO : EXIT_FAULT;
    if (reg < CONSOLE_REGISTERS && run->mmio.is_write)
        return print(machine, reg, run->mmio.data[0]);
    if (reg < CONSOLE_REGISTERS)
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

    *machine = (struct linux_vm){{map_memory, load, set_entry, answer_exit, answer_call},
                                 .config = config};
    complete.platform = &machine->platform;
    complete.irqchip = IRQCHIP_FULL;
    complete.arena_bytes = config->memory_bytes; /* at most this much lies there */

    TRY(kernel_file_open(&machine->kernel, config->kernel, true, error));

    int status = lay_out(config, topology_vcpus(&complete.topology), &machine->kernel.kernel,
                         &machine->boot, error);

    if (status == 0)
        status = vm_create(kvm, &complete, hooks, &machine->vm, error);
    kernel_file_close(&machine->kernel);
    return status;
}

int linux_wait(struct linux_vm *machine, struct watchdog *watchdog, struct error *error)
{
    struct vm *vm = machine->vm;
    int status = vm_wait(vm, watchdog, error);

    if (status == 0 && machine->window_is_ram) {
        vm_stop(vm);
        machine->window_is_ram = false;
        TRY(memory_punch(vm, machine->window, error));
        vm_resume_until_one_parks(vm);
        status = vm_wait(vm, watchdog, error);
    }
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
