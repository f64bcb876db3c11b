#include "bench/measure/linux_guest.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "bench/measure/command.h"
#include "bench/measure/nodes.h"
#include "bench/measure/sampling.h"
#include "bench/measure/sysfs.h"
#include "bench/measure/workload.h"
#include "vmm/linux/machine.h"
#include "vmm/text.h"
#include "vmm/threads.h"
#include "vmm/vm.h"

#define DEFAULT_MEMORY \
    (256 * MIB) /* and thrice the files: packed, and in a tmpfs of half the rest */
#define DEFAULT_MEMORY_PER_VCPU (2 * MIB)

/* A boot makes no call until it has ended, and takes longer with every vCPU. */
#define BOOT_STALLS 2
#define BOOT_VCPUS_PER_STALL 32

struct linux_run {
    struct workload workload;
    struct linux_vm machine;
    struct distances distances;
    pthread_mutex_t lock; /* a guest can ring on several vCPUs at once */
    bool sampling;
    uint32_t ringer; /* the vCPU that rang last, and that will read the next request */
};

int linux_check_host(const struct host_kind *host, struct error *error)
{
    if (host->interprets_kernel_mode)
        return error_unsupported(error,
                                 "needs hardware virtualisation: KVM back end %s interprets kernel "
                                 "code, so no Linux guest is started; --set on=host works here",
                                 host->backend);
    if (arch_linux.machine == EM_X86_64 && !host->module)
        return error_unsupported(error,
                                 "needs kvm_intel or kvm_amd, and /sys/module shows neither, "
                                 "so no Linux guest is started; --set on=host works here");
    return 0;
}

const struct parameter parameter_ram = {
    "ram", "cold leaves the guest's first touch of its RAM to the command", CHOICES("cold", "warm"),
    .fallback = "warm"};

/* These change what work costs, and mean the same in a guest. --append comes later, and wins. */
static void add_host_arguments(char *arguments, size_t size)
{
    static const char names[] =
        " mitigations preempt kpti pti nopti nokaslr nospectre_v1 nospectre_v2 nospectre_bhb "
        "spectre_v2 spectre_v2_user spectre_bhi spec_store_bypass_disable "
        "nospec_store_bypass_disable "
        "spec_rstack_overflow ssbd retbleed mds tsx_async_abort mmio_stale_data "
        "reg_file_data_sampling indirect_target_selection tsa init_on_alloc init_on_free "
        "randomize_kstack_offset hardened_usercopy nosmap nosmep nopcid no5lvl audit ";
    char line[LINUX_COMMAND_LINE_BYTES], *rest = line;

    if (!text_read_file(line, sizeof(line), "/proc/cmdline"))
        return;
    for (const char *word; (word = strtok_r(rest, " \n", &rest)) && strcmp(word, "--") != 0;)
        if (strstr(names, phrase_of(" %.*s ", (int)strcspn(word, "="), word).text))
            /* "mitigations=auto,nosmt" would take the guest's threads away. */
            text_append(
                arguments, size, "%.*s ",
                (int)(strstr(word, ",nosmt") ? strstr(word, ",nosmt") - word : (long)strlen(word)),
                word);
}

static struct linux_config config_of(const struct job *job)
{
    const struct parcel *parcel = job->command ? &job->command->parcel : &(struct parcel){0};
    struct linux_config config = {
        job->settings.kernel, .initramfs = {workload_program(), parcel->files, parcel->count},
        job->settings.memory_bytes, .warm = job->command && job_value(job, &parameter_ram)};

    add_host_arguments(config.append, sizeof(config.append));
    text_append(config.append, sizeof(config.append), "%s", job->settings.append);
    return config;
}

/* Distributions differ in where they keep it. */
static int find_running_kernel(char *path, size_t size, struct error *error)
{
    static const char *const places[][2] = {{"/boot/vmlinuz-", ""},
                                            {"/boot/Image-", ""},
                                            {"/lib/modules/", "/vmlinuz"},
                                            {"/boot/vmlinux-", ""}};
    struct utsname system;

    if (uname(&system))
        return error_errno(error, "cannot read the kernel's release");
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        snprintf(path, size, "%s%s%s", places[i][0], system.release, places[i][1]);
        if (access(path, F_OK) == 0)
            return 0;
    }
    *path = '\0';
    return error_unsupported(
        error, "needs a kernel, and there is no /boot/vmlinuz-%s; name one with --kernel",
        system.release);
}

/* What is wrong with a kernel that we chose is no fault of the user's, and only a skip. */
static int choose_kernel(struct settings *settings, struct error *error)
{
    struct kernel_file file;

    TRY(find_running_kernel(settings->kernel, sizeof(settings->kernel), error));
    if (kernel_file_open(&file, settings->kernel, false, error) < 0) {
        error->kind = ERROR_UNSUPPORTED;
        return error_negative(error_prefix(error, "needs --kernel"));
    }
    kernel_file_close(&file);
    return 0;
}

/* A bad --kernel is bad input on any host, also on one that would boot no kernel. */
static int configure(struct job *job, struct error *error)
{
    struct settings *settings = &job->settings;

    TRY(workload_configure(job, error));
    job->vm.irqchip = IRQCHIP_FULL;
    if (!settings->memory_bytes)
        settings->memory_bytes = DEFAULT_MEMORY +
                                 topology_vcpus(&job->vm.topology) * DEFAULT_MEMORY_PER_VCPU +
                                 (job->command ? align_up(3 * job->command->parcel.bytes, MIB) : 0);
    TRY(nodes_configure(job, error));
    if (arch_linux.loses_caches && arch_linux.loses_caches() && !job->vm.topology.hides_l3) {
        job->vm.topology.hides_l3 = true;
        add_warning(&job->warnings, "no-l3",
                    "this host's KVM resets a vCPU's cache levels when it starts, so the "
                    "guest is shown no L3; Linux 6.10 keeps them");
    }
    if (!*settings->kernel) {
        TRY(linux_check_host(&job->host->kind, error));
        TRY(choose_kernel(settings, error));
    }

    const struct linux_config config = config_of(job);
    TRY(linux_check(&config, topology_vcpus(&job->vm.topology), error));
    return linux_check_host(&job->host->kind, error);
}

static struct linux_run *state_of(const struct run *run)
{
    return run->guest_state;
}

/* Linux has no use for some CPUs without the others, so all of them run or none does. */
static int exchange(struct run *run, struct error *error)
{
    vm_resume_until_one_parks(run->vm);

    int status = linux_wait(&state_of(run)->machine, &run->watchdog, error);
    vm_stop(run->vm);
    return status;
}

static enum action end_batch(struct run *run, struct vcpu *vcpu)
{
    int count = workload_take_batch(run, &vcpu->error);

    if (count < 0)
        return ACTION_FAULT;
    sampling_show_batch(run, vcpu, (size_t)count);
    return workload_request_batch(run) ? ACTION_CONTINUE : ACTION_PARK;
}

static enum action on_doorbell(void *context, struct vcpu *vcpu)
{
    struct linux_run *state = state_of(context);

    pthread_mutex_lock(&state->lock);
    enum action action = state->sampling ? end_batch(context, vcpu) : ACTION_PARK;
    state->sampling = action == ACTION_CONTINUE;
    state->ringer = vcpu->index;
    pthread_mutex_unlock(&state->lock);
    return action;
}

static enum action on_log_full(void *context, struct vcpu *vcpu)
{
    sampling_show_exits(context, vcpu);
    return ACTION_CONTINUE;
}

/* In a group the first batch is sized again, once the window has opened. */
static void on_resuming(void *context, struct vcpu *vcpu)
{
    struct linux_run *state = state_of(context);

    pthread_mutex_lock(&state->lock);
    bool sampling = state->sampling, is_ringer = vcpu->index == state->ringer;
    pthread_mutex_unlock(&state->lock);
    if (sampling && sampling_begins(context) && is_ringer)
        workload_request_batch(context);
}

static int create(struct run *run, const struct vm_config *config, struct error *error)
{
    const struct job *job = run->job;
    const struct vm_hooks hooks = {run, on_doorbell, on_log_full,
                                   run->barrier ? on_resuming : NULL};
    struct linux_config guest = config_of(job);

    TRY(linux_check_host(&job->host->kind, error));
    TRY(workload_allocate(run, sizeof(struct linux_run), error));

    struct linux_run *state = state_of(run);
    pthread_mutex_init(&state->lock, NULL);
    state->workload.pieces = state->machine.pieces;
    state->workload.exchange = exchange;
    if (topology_nodes(&config->topology) > 1) {
        nodes_distances(job, config->host_cpus, &state->distances);
        guest.distances = &state->distances;
        guest.place = nodes_bind;
        guest.context = job;
    }
    TRY(linux_create(&state->machine, &job->host->kvm, config, &guest, &hooks, error));
    run->vm = state->machine.vm;
    for (uint32_t i = 0; i < run->vm->vcpu_count; i++)
        run->vm->vcpus[i].shared = &state->workload.batch;
    for (uint32_t i = 0; i < job->busy; i++)
        state->workload.setup.cpus[i] = (uint16_t)job->roles[i].vcpu;
    return 0;
}

static int boot(struct run *run, struct error *error)
{
    uint64_t stall_ns = run->watchdog.stall_ns;

    run->watchdog.stall_ns *= BOOT_STALLS + run->vm->vcpu_count / BOOT_VCPUS_PER_STALL;
    if (workload_greet(run, error) < 0)
        return error->kind == ERROR_FAILED ? error_negative(error_prefix(error, "boot"))
                                           : error->code;
    for (uint32_t vcpu = 0; vcpu < run->vm->vcpu_count; vcpu++) {
        TRY(workload_ask(run, ORDER_DESCRIBE, vcpu, error));
        TRY(sysfs_check(&run->job->vm.topology, vcpu, &state_of(run)->workload.reply,
                        arch_linux.shows_clusters, error));
    }
    run->watchdog.stall_ns = stall_ns;
    return workload_prepare(run, error);
}

static int start(struct run *run, struct error *error)
{
    (void)error;
    state_of(run)->sampling = workload_request_batch(run);
    if (state_of(run)->sampling)
        vm_resume_until_one_parks(run->vm);
    return 0;
}

/* After a timed phase the snapshot stops the VM, once it has read KVM's counters. */
static int wait_for_phase(struct run *run, struct error *error)
{
    TRY(linux_wait(&state_of(run)->machine, &run->watchdog, error));
    if (run->phase.timed)
        return 0;
    vm_stop(run->vm);
    return workload_mark_counts(run, error);
}

const struct guest_kind linux_guest = {
    .has_vm = true,
    .configure = configure,
    .create = create,
    .boot = boot,
    .start = start,
    .wait = wait_for_phase,
};
