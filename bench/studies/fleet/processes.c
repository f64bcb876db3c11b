/* VMs in one process would share its MMU notifiers and its cgroup, so each gets its own. */
#include "bench/studies/fleet/processes.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench/host/limits.h"
#include "bench/host/resident.h"
#include "bench/measure/run.h"
#include "vmm/clock.h"
#include "vmm/memory.h"
#include "vmm/text.h"

#define READABLE_BY_ALL 0755

const struct parameter parameter_cgroup = {
    "cgroup", "a cgroup under which each VM gets one of its own", PARAMETER_TEXT, "none"};
const struct parameter parameter_limit = {"limit",
                                          "adds rows in which each VM's cgroup has this memory.max",
                                          PARAMETER_BYTES,
                                          "0",
                                          0,
                                          2 * MEMORY_MAX_ARENA};

enum count {
    MAJOR_FAULTS,
    PAGES_SCANNED,
    PAGES_RECLAIMED,
    COUNTS
};

/* Each VM's process has the copy that fork() gave it. */
struct fleet {
    struct group *group;
    pid_t owner;
    uint64_t launched_ns;
    const char *parent;    /* of the cgroups, or NULL; it is never changed itself */
    char cgroup[PATH_MAX]; /* in a VM's process, its own */
    double before[COUNTS];
    uint32_t started, alive;
    pid_t children[MAX_VMS]; /* zero once reaped */
};

int cgroup_check_parent(const char *parent, struct error *error)
{
    char controllers[256];

    if (!text_read_file(controllers, sizeof(controllers), "%s/cgroup.subtree_control", parent))
        return error_input(error, "cgroup: '%s' is no cgroup; name a folder of the cgroup2 mount",
                           parent);
    if (!strstr(controllers, "memory"))
        return error_input(error,
                           "cgroup: the children of '%s' have no memory controller; write +memory "
                           "to its cgroup.subtree_control",
                           parent);
    if (access(parent, W_OK))
        return error_input(error, "cgroup: cannot write to '%s'; name one that is delegated to you",
                           parent);
    return 0;
}

static const char *name_cgroup(struct fleet *fleet, uint32_t index)
{
    snprintf(fleet->cgroup, PATH_MAX, "%s/exitlab-%d-%u", fleet->parent, fleet->owner, index);
    return fleet->cgroup;
}

static int write_number(const char *group, const char *file, uint64_t value, struct error *error)
{
    char path[PATH_MAX] = "";

    text_append(path, sizeof(path), "%s/%s", group, file);

    int fd = open(path, O_WRONLY | O_CLOEXEC);
    int status = fd < 0 || dprintf(fd, "%zu", (size_t)value) < 0
                     ? error_errno(error, "cannot write to %s", path)
                     : 0;
    close_if_open(fd);
    return status;
}

static void read_counts(const struct fleet *fleet, double *counts)
{
    struct rusage usage;

    counts[MAJOR_FAULTS] = getrusage(RUSAGE_SELF, &usage) ? NAN : (double)usage.ru_majflt;
    counts[PAGES_SCANNED] = counts[PAGES_RECLAIMED] = NAN;
    if (!fleet->parent)
        return;
    counts[PAGES_SCANNED] = file_field(fleet->cgroup, "memory.stat", "pgscan ");
    counts[PAGES_RECLAIMED] = file_field(fleet->cgroup, "memory.stat", "pgsteal ");
}

static int timing_begins(void *context, struct run *run, struct error *error)
{
    struct fleet *fleet = context;

    (void)run, (void)error;
    read_counts(fleet, fleet->before);
    return 0;
}

static const struct metric count_metrics[COUNTS] = {
    [MAJOR_FAULTS] = {"major_faults", "count", MERGE_SUM, METRIC_INTEGER},
    [PAGES_SCANNED] = {"pages_scanned", "count", MERGE_SUM, METRIC_INTEGER},
    [PAGES_RECLAIMED] = {"pages_reclaimed", "count", MERGE_SUM, METRIC_INTEGER},
};
static const struct metric start_ns = {"start_ns", "ns", MERGE_MAX, METRIC_INTEGER};
static const struct metric private_bytes = {"monitor_private_bytes", "bytes", MERGE_MAX,
                                            METRIC_INTEGER};

static int timing_ended(void *context, struct run *run, struct error *error)
{
    const struct fleet *fleet = context;
    struct metrics *metrics = &run->statistics->metrics;
    double after[COUNTS];

    (void)error;
    read_counts(fleet, after);
    for (size_t i = 0; i < COUNTS; i++)
        metrics_record(metrics, &count_metrics[i], after[i] - fleet->before[i]);
    metrics_record(metrics, &start_ns,
                   (double)(run->barrier->reached_ns[STAGE_BOOTED] - fleet->launched_ns));
    metrics_record(metrics, &private_bytes, (double)resident_private_bytes(run->vm));
    return 0;
}

/* The kernel kills it when the parent dies, however that happens. */
static _Noreturn void be_child(struct fleet *fleet, uint32_t index)
{
    struct observer observer = {
        .context = fleet, .timing_begins = timing_begins, .timing_ended = timing_ended};
    struct error error;

    if (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != fleet->owner)
        _exit(EXIT_FAILURE);
    measurement_observe(fleet->group->measurement, &observer); /* in this process's copy */
    if (fleet->parent &&
        write_number(fleet->cgroup, "cgroup.procs", (uint64_t)getpid(), &error) < 0)
        barrier_fail(&fleet->group->barrier, &error);
    else
        group_drive_vm(fleet->group, index);
    _exit(EXIT_SUCCESS);
}

static int start_children(struct fleet *fleet, struct error *error)
{
    const struct job *job = &fleet->group->measurement->job;
    const char *parent = settings_parameter(&job->settings, parameter_cgroup.name);
    const char *asked = settings_parameter(&job->settings, parameter_limit.name);
    uint64_t limit;

    TRY(parameter_parse(&parameter_limit, asked ?: parameter_limit.fallback, &limit, error));
    fleet->parent = parent && strcmp(parent, parameter_cgroup.fallback) != 0 ? parent : NULL;
    for (uint32_t index = 0; index < job->vms; index++) {
        if (fleet->parent && mkdir(name_cgroup(fleet, index), READABLE_BY_ALL))
            return error_errno(error, "cannot create the cgroup %s", fleet->cgroup);
        fleet->started++;
        if (fleet->parent && limit)
            TRY(write_number(fleet->cgroup, "memory.max", limit, error));

        pid_t pid = fork();
        if (pid < 0)
            return error_errno(error, "cannot start the process of VM %u (check ulimit -u)", index);
        if (!pid)
            be_child(fleet, index);
        fleet->children[index] = pid;
        fleet->alive++;
    }
    return 0;
}

static void reap(struct fleet *fleet, int options)
{
    for (uint32_t i = 0; i < fleet->started; i++) {
        struct error error;
        int status = 0;

        if (!fleet->children[i] || !waitpid(fleet->children[i], &status, options))
            continue;
        fleet->children[i] = 0;
        fleet->alive--;
        if (!status)
            continue;
        error_format(&error, ERROR_FAILED, ECHILD, "the process of VM %u died: %s", i,
                     !WIFSIGNALED(status)          ? "it could not start"
                     : WTERMSIG(status) == SIGKILL ? "it was killed, perhaps for lack of memory; "
                                                     "lower --set chain, or add swap"
                                                   : strsignal(WTERMSIG(status)));
        barrier_fail(&fleet->group->barrier, &error);
    }
}

/* After a failure or Ctrl-C the rest are killed: one that builds a long chain is not listening. */
static void supervise(struct fleet *fleet, int deaths_fd)
{
    struct pollfd events[] = {{deaths_fd, POLLIN, 0}, {fleet->group->barrier.cancel_fd, POLLIN, 0}};
    struct signalfd_siginfo death;

    while (fleet->alive && !events[1].revents)
        if (poll(events, COUNT_OF(events), -1) > 0 && read(deaths_fd, &death, sizeof(death)) > 0)
            reap(fleet, WNOHANG);
    if (fleet->alive)
        barrier_fail(&fleet->group->barrier,
                     &(struct error){ERROR_CANCELLED, -ECANCELED, "interrupted"});
    for (uint32_t i = 0; i < fleet->started; i++)
        if (fleet->children[i])
            kill(fleet->children[i], SIGKILL);
    reap(fleet, 0);
}

void start_processes(struct group *group)
{
    struct fleet fleet = {group, getpid(), monotonic_ns()};
    sigset_t deaths, before;
    struct error error;

    signal(SIGCHLD, SIG_DFL); /* if it were ignored, a child's fate could not be learnt */
    sigemptyset(&deaths);
    sigaddset(&deaths, SIGCHLD);
    pthread_sigmask(SIG_BLOCK, &deaths, &before);

    int deaths_fd = signalfd(-1, &deaths, SFD_CLOEXEC | SFD_NONBLOCK);
    int status = deaths_fd < 0 ? error_errno(&error, "cannot prepare for the VMs' processes")
                               : start_children(&fleet, &error);
    if (status < 0)
        barrier_fail(&group->barrier, &error);
    supervise(&fleet, deaths_fd);
    for (uint32_t i = 0; fleet.parent && i < fleet.started; i++)
        if (rmdir(name_cgroup(&fleet, i)) &&
            error_errno(&error, "cannot remove the cgroup %s", fleet.cgroup))
            barrier_fail(&group->barrier, &error);
    close_if_open(deaths_fd);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}
