/* VMs in one process would share its MMU notifiers and its cgroup, so each gets its own. */
#include "bench/studies/fleet/processes.h"

#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench/host/limits.h"
#include "bench/host/resident.h"
#include "bench/measure/run.h"
#include "bench/studies/fleet/cgroups.h"
#include "vmm/clock.h"
#include "vmm/memory.h"

const struct parameter parameter_cgroup = {
    "cgroup", "a cgroup under which each VM gets one of its own", PARAMETER_TEXT, "none"};
const struct parameter parameter_limit = {"limit",
                                          "adds rows in which each VM's cgroup has this memory.max",
                                          PARAMETER_BYTES,
                                          "0",
                                          0,
                                          2 * MEMORY_MAX_ARENA};

/* Lies in shared memory. */
struct fleet {
    struct group *group;
    const char *parent; /* of the cgroups, or NULL */
    uint64_t limit;
    pid_t owner;
    uint32_t started, alive;
    pid_t children[MAX_VMS]; /* zero once reaped */
    uint64_t launched_ns;
};

enum count {
    MAJOR_FAULTS,
    PAGES_SCANNED,
    PAGES_RECLAIMED,
    COUNTS
};

/* What one VM's process knows of itself. */
struct child {
    struct fleet *fleet;
    char cgroup[PATH_MAX];
    double before[COUNTS];
};

static void read_counts(const struct child *child, double *counts)
{
    struct rusage usage;

    counts[MAJOR_FAULTS] = getrusage(RUSAGE_SELF, &usage) ? NAN : (double)usage.ru_majflt;
    counts[PAGES_SCANNED] = counts[PAGES_RECLAIMED] = NAN;
    if (!child->fleet->parent)
        return;
    counts[PAGES_SCANNED] = file_field(child->cgroup, "memory.stat", "pgscan ");
    counts[PAGES_RECLAIMED] = file_field(child->cgroup, "memory.stat", "pgsteal ");
}

static int timing_begins(void *context, struct run *run, struct error *error)
{
    struct child *child = context;

    (void)run, (void)error;
    read_counts(child, child->before);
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
    const struct child *child = context;
    struct metrics *metrics = &run->statistics->metrics;
    double after[COUNTS];

    (void)error;
    read_counts(child, after);
    for (size_t i = 0; i < COUNTS; i++)
        metrics_record(metrics, &count_metrics[i], after[i] - child->before[i]);
    metrics_record(metrics, &start_ns,
                   (double)(run->barrier->reached_ns[STAGE_BOOTED] - child->fleet->launched_ns));
    metrics_record(metrics, &private_bytes, (double)resident_private_bytes(run->vm));
    return 0;
}

/* The kernel kills it when the parent dies, however that happens. */
static _Noreturn void be_child(struct fleet *fleet, uint32_t index, const char *cgroup)
{
    struct child child = {fleet};
    struct observer observer = {
        .context = &child, .timing_begins = timing_begins, .timing_ended = timing_ended};
    struct error error;

    if (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != fleet->owner)
        _exit(EXIT_FAILURE);
    snprintf(child.cgroup, sizeof(child.cgroup), "%s", cgroup);
    measurement_observe(fleet->group->measurement, &observer); /* in this process's copy */
    if (fleet->parent && cgroup_enter(cgroup, &error) < 0)
        barrier_fail(&fleet->group->barrier, &error);
    else
        group_drive_vm(fleet->group, index);
    _exit(EXIT_SUCCESS);
}

static int start_children(struct fleet *fleet, struct error *error)
{
    while (fleet->started < fleet->group->measurement->job.vms) {
        uint32_t index = fleet->started;
        char cgroup[PATH_MAX] = "";

        if (fleet->parent) {
            cgroup_name(cgroup, fleet->parent, fleet->owner, index);
            TRY(cgroup_create(cgroup, fleet->limit, error));
        }
        fleet->started++;

        pid_t pid = fork();
        if (pid < 0)
            return error_errno(error, "cannot start the process of VM %u (check ulimit -u)", index);
        if (!pid)
            be_child(fleet, index, cgroup);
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

static void remove_cgroups(const struct fleet *fleet)
{
    for (uint32_t i = 0; fleet->parent && i < fleet->started; i++) {
        char cgroup[PATH_MAX];
        struct error error;

        cgroup_name(cgroup, fleet->parent, fleet->owner, i);
        if (rmdir(cgroup) && error_errno(&error, "cannot remove the cgroup %s", cgroup))
            barrier_fail(&fleet->group->barrier, &error);
    }
}

static int run_fleet(struct fleet *fleet, int deaths_fd, struct error *error)
{
    const struct group *group = fleet->group;
    const char *parent =
        settings_parameter(&group->measurement->job.settings, parameter_cgroup.name);
    const char *limit = settings_parameter(&group->measurement->job.settings, parameter_limit.name);

    fleet->launched_ns = monotonic_ns();
    fleet->owner = getpid();
    fleet->parent = parent && strcmp(parent, parameter_cgroup.fallback) != 0 ? parent : NULL;
    if (limit)
        TRY(parameter_parse(&parameter_limit, limit, &fleet->limit, error));
    if (start_children(fleet, error) < 0)
        barrier_fail(&fleet->group->barrier, error);
    supervise(fleet, deaths_fd);
    remove_cgroups(fleet);
    return 0;
}

void start_processes(struct group *group)
{
    struct fleet *fleet =
        mmap(NULL, sizeof(*fleet), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    sigset_t deaths, before;
    struct error error;
    int status;

    signal(SIGCHLD, SIG_DFL); /* if it were ignored, a child's fate could not be learnt */
    sigemptyset(&deaths);
    sigaddset(&deaths, SIGCHLD);
    pthread_sigmask(SIG_BLOCK, &deaths, &before);

    int deaths_fd = signalfd(-1, &deaths, SFD_CLOEXEC | SFD_NONBLOCK);
    if (fleet == MAP_FAILED || deaths_fd < 0) {
        status = error_errno(&error, "cannot prepare for the VMs' processes");
    } else {
        fleet->group = group;
        status = run_fleet(fleet, deaths_fd, &error);
    }
    if (status < 0)
        barrier_fail(&group->barrier, &error);
    close_if_open(deaths_fd);
    if (fleet != MAP_FAILED)
        munmap(fleet, sizeof(*fleet));
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}
