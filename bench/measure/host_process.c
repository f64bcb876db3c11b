#include "bench/measure/host_process.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "bench/host/placement.h"
#include "bench/measure/command.h"
#include "bench/measure/sampling.h"
#include "bench/measure/workload.h"
#include "vmm/arch.h"
#include "vmm/clock.h"

#define CHECK_INTERVAL_MS 50
#define LONGEST_CHECK_NS (500 * NS_PER_MS) /* in a longer one, we were stopped or starved */
#define CALIBRATION_NS (5 * NS_PER_MS)
#define CALIBRATION_TRIES 16

struct process_run {
    struct workload workload;
    unsigned char *pieces[LINUX_BLOCK_PIECES]; /* of one mapping */
    pid_t pid;                                 /* also the ID of its process group */
    int socket, lifeline;
    bool started, stopped;
};

/* What the child inherits or is made from. */
struct child_files {
    int program, block, socket, lifeline;
};

static int configure(struct job *job, struct error *error)
{
    static const char *const for_vms[] = {"kernel",        "append",       "memory", "halt-poll",
                                          "disable-exits", "breakdown",    "clock",  "host-page",
                                          "pv-flush",      "pv-spinlocks", "apic",   "gic",
                                          "sgi",           "ram",          NULL};

    TRY(workload_configure(job, error));
    workload_ignore(job, for_vms, "with on=host there is no VM");
    if (job->command && !command_fits_in_ram(job->command))
        add_warning(&job->warnings, "folder-on-disk",
                    "no tmpfs has room for the command's folder and allows programs, so it is on "
                    "disk, unlike a guest's; set TMPDIR to one");
    job->settings.breakdown = false;
    job->settings.clock = CLOCK_GUEST;
    return 0;
}

struct reading {
    uint64_t ticks, ns;
};

/* Both clocks at one moment: of several tries, the one that was least disturbed. */
static struct reading read_clocks(void)
{
    struct reading best = {0};
    uint64_t shortest = UINT64_MAX;

    for (int i = 0; i < CALIBRATION_TRIES; i++) {
        uint64_t before = host_counter(), ns = clock_ns(CLOCK_MONOTONIC_RAW);
        uint64_t took = host_counter() - before;

        if (took < shortest) {
            shortest = took;
            best = (struct reading){before + took / 2, ns};
        }
    }
    return best;
}

/* Without a VM there is no KVM to ask. */
static uint64_t measure_counter_hz(void)
{
    struct reading first = read_clocks(), last;

    do {
        nanosleep(&(struct timespec){.tv_nsec = CALIBRATION_NS}, NULL);
        last = read_clocks();
    } while (last.ns - first.ns < CALIBRATION_NS);
    return (uint64_t)((__uint128_t)(last.ticks - first.ticks) * NS_PER_S / (last.ns - first.ns));
}

static struct process_run *state_of(const struct run *run)
{
    return run->guest_state;
}

static bool is_stopped(const struct process_run *state)
{
    const volatile struct linux_block *block = (const void *)state->pieces[0];
    siginfo_t child = {0};

    waitid(P_PID, (id_t)state->pid, &child, WSTOPPED | WNOHANG | WNOWAIT);
    return child.si_pid || block->reply.stopped;
}

/* A pause of either process counts against no limit, and the result warns of it. */
static int await_doorbell(struct run *run, struct error *error)
{
    struct watchdog *watchdog = &run->watchdog;
    struct pollfd events[] = {{state_of(run)->socket, POLLIN, 0}, {watchdog->cancel_fd, POLLIN, 0}};
    char byte;

    for (uint64_t quiet_ns = 0; quiet_ns <= watchdog->stall_ns;) {
        uint64_t checked_ns = monotonic_ns();

        if (watchdog->deadline_ns && checked_ns > watchdog->deadline_ns + watchdog->paused_ns)
            return error_failed(error, ETIMEDOUT,
                                "timed out: the run took longer than --timeout allows");

        int ready = poll(events, COUNT_OF(events), CHECK_INTERVAL_MS);
        uint64_t waited_ns = monotonic_ns() - checked_ns;
        bool paused = waited_ns > LONGEST_CHECK_NS || (ready == 0 && is_stopped(state_of(run)));

        watchdog->paused_ns += paused ? waited_ns : 0;
        if (ready > 0 && events[1].revents)
            return error_interrupted(error);
        if (ready > 0 && read(events[0].fd, &byte, 1) == 1)
            return 0;
        if (ready > 0)
            return error_failed(error, ECHILD,
                                "the workload's process was killed, perhaps for lack of memory");
        quiet_ns += paused ? 0 : waited_ns;
    }
    return error_failed(error, ETIMEDOUT,
                        "timed out: the workload made no progress (--timeout sets the limit)");
}

static void resume(struct run *run)
{
    if (state_of(run)->stopped)
        kill(-state_of(run)->pid, SIGCONT);
    state_of(run)->stopped = false;
}

static int exchange(struct run *run, struct error *error)
{
    struct process_run *state = state_of(run);

    resume(run);
    if (state->started)
        send(state->socket, "", 1, MSG_NOSIGNAL); /* a process that has gone is noticed next */
    state->started = true;
    return await_doorbell(run, error);
}

static int open_files(struct process_run *state, struct child_files *files, struct error *error)
{
    struct span program = workload_program();
    int sockets[2], ends[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets))
        return error_errno(error, "cannot make a socket for the workload");
    state->socket = sockets[0];
    files->socket = sockets[1];
    if (pipe2(ends, O_CLOEXEC))
        return error_errno(error, "cannot make a pipe for the workload");
    files->lifeline = ends[0];
    state->lifeline = ends[1];
    if ((files->program = memfd_create(LINUX_HOST_NAME, MFD_CLOEXEC)) < 0 ||
        write(files->program, program.start, program.bytes) != (ssize_t)program.bytes ||
        (files->block = memfd_create("block", MFD_CLOEXEC)) < 0 ||
        ftruncate(files->block, sizeof(struct linux_block)))
        return error_errno(error, "cannot put the workload in memory (check ulimit -f)");

    unsigned char *block =
        mmap(NULL, sizeof(struct linux_block), PROT_READ | PROT_WRITE, MAP_SHARED, files->block, 0);
    if (block == MAP_FAILED)
        return error_errno(error, "cannot map the workload's block");
    for (size_t i = 0; i < LINUX_BLOCK_PIECES; i++)
        state->pieces[i] = block + i * LINUX_PIECE_BYTES;
    return 0;
}

/* In a process group of its own, with no signal blocked or ignored. Returns a positive errno. */
static int spawn(const struct child_files *files, posix_spawn_file_actions_t *actions,
                 posix_spawnattr_t *attributes, pid_t *pid)
{
    char name[] = LINUX_HOST_NAME, path[32], numbers[3][16];
    const int inherited[COUNT_OF(numbers)] = {files->socket, files->block, files->lifeline};
    sigset_t none, all;

    snprintf(path, sizeof(path), "/proc/self/fd/%d", files->program);
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_setsigmask(attributes, &none);
    posix_spawnattr_setsigdefault(attributes, &all);
    posix_spawnattr_setflags(attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK |
                                             POSIX_SPAWN_SETSIGDEF);
    for (size_t i = 0; i < COUNT_OF(inherited); i++) {
        int number = posix_spawn_file_actions_adddup2(actions, inherited[i], inherited[i]);

        if (number)
            return number;
        snprintf(numbers[i], sizeof(numbers[i]), "%d", inherited[i]);
    }
    return posix_spawn(pid, path, actions, attributes,
                       (char *[]){name, numbers[0], numbers[1], numbers[2], NULL},
                       (char *[]){NULL});
}

static int start_process(struct process_run *state, struct error *error)
{
    struct child_files files = {-1, -1, -1, -1};
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    int status = open_files(state, &files, error);

    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    if (status == 0 && (errno = spawn(&files, &actions, &attributes, &state->pid)))
        status =
            error_errno(error, "cannot start the workload (check ulimit -u and vm.memfd_noexec)");
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    close_if_open(files.program);
    close_if_open(files.block);
    close_if_open(files.socket);
    close_if_open(files.lifeline);
    return status;
}

/* Its threads are pinned as they are in a guest, so without --pin they take the CPUs in turn. */
static void choose_cpus(const struct run *run, const int *pinned, struct linux_setup *setup)
{
    const struct job *job = run->job;
    const struct cpu_list *allowed = &job->host->allowed;

    for (uint32_t i = 0; i < job->busy; i++) {
        int cpu = pinned[job->roles[i].vcpu];
        uint32_t next = (run->vm_index * job->busy + i) % allowed->count;

        setup->cpus[i] = cpu == NOT_PINNED ? allowed->cpus[next] : (uint16_t)cpu;
    }
}

static int create(struct run *run, const struct vm_config *config, struct error *error)
{
    if (run->observers)
        return error_unsupported(error, "has no vCPU to watch with on=host");
    TRY(workload_allocate(run, sizeof(struct process_run), error));

    struct process_run *state = state_of(run);
    state->socket = state->lifeline = -1;
    state->workload.pieces = state->pieces;
    state->workload.exchange = exchange;
    choose_cpus(run, config->host_cpus, &state->workload.setup);
    run->statistics->counter_hz = measure_counter_hz();
    if (run->job->command)
        TRY(command_make_root(run->job->command, state->workload.root, sizeof(state->workload.root),
                              error));
    return start_process(state, error);
}

static int boot(struct run *run, struct error *error)
{
    TRY(workload_greet(run, error));
    return workload_prepare(run, error);
}

/* There is no vCPU's thread, so the controlling one takes the batches, and sleeps meanwhile. */
static int sample(struct run *run, struct error *error)
{
    sampling_begins(run);
    while (workload_request_batch(run)) {
        TRY(exchange(run, error));
        TRY(workload_take_batch(run, error));
    }
    return run->phase.timed ? 0 : workload_mark_counts(run, error);
}

static void stop(struct run *run)
{
    struct process_run *state = state_of(run);

    /* Between two runs of a command nothing is busy. */
    if (state->pid && !run->job->command)
        state->stopped = kill(-state->pid, SIGSTOP) == 0;
}

static void destroy(struct run *run)
{
    struct process_run *state = state_of(run);

    /* With a command, the workload answers the closing by ending all that the command started. */
    close_if_open(state->lifeline);
    close_if_open(state->socket);
    if (state->pid)
        kill(-state->pid, run->job->command ? SIGCONT : SIGKILL);
    while (state->pid && waitpid(state->pid, NULL, 0) < 0 && errno == EINTR)
        continue;
    if (state->pieces[0])
        munmap(state->pieces[0], sizeof(struct linux_block));
    if (*state->workload.root)
        rmdir(state->workload.root);
}

const struct guest_kind host_process = {
    .configure = configure,
    .create = create,
    .boot = boot,
    .wait = sample,
    .stop = stop,
    .destroy = destroy,
};
