#include "bench/measure/crowd.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <unistd.h>

#include "bench/measure/session.h"
#include "vmm/clock.h"
#include "vmm/threads.h"

void crowd_fail(struct crowd *crowd, const struct error *error)
{
    if (!__atomic_exchange_n(&crowd->failed, true, __ATOMIC_ACQ_REL))
        crowd->error = *error;
    eventfd_write(crowd->failed_fd, 1);
}

/* Nobody reads the eventfd, so one write releases all who wait. */
static int await_stage(const struct crowd *crowd, enum stage stage, struct error *error)
{
    struct pollfd events[] = {{crowd->reached_fds[stage], POLLIN, 0},
                              {crowd->cancel_fd, POLLIN, 0}};

    while (poll(events, COUNT_OF(events), -1) < 0)
        if (errno != EINTR)
            return error_errno(error, "cannot wait for the other VMs");
    return events[1].revents ? error_interrupted(error) : 0;
}

static int reach(struct crowd *crowd, enum stage stage, struct error *error)
{
    if (__atomic_add_fetch(&crowd->arrivals[stage], 1, __ATOMIC_ACQ_REL) == crowd->job->vms) {
        __atomic_store_n(&crowd->reached_ns[stage], monotonic_ns(), __ATOMIC_RELEASE);
        eventfd_write(crowd->reached_fds[stage], 1);
    }
    return await_stage(crowd, stage, error);
}

/*
 * The vCPUs themselves wait for the window, so that all become runnable at once: a controlling
 * thread would queue behind the vCPUs already released. One that gets a host CPU late has only
 * what is left of the window.
 */
static void enter_window(void *context, struct vcpu *vcpu)
{
    struct session *session = context;
    struct crowd *crowd = session->crowd;
    struct vm_report *report = &crowd->reports[session->job->vm_index];
    struct error error;

    if (await_stage(crowd, STAGE_WARM, &error) < 0) {
        crowd_fail(crowd, &error);
        return;
    }
    pthread_mutex_lock(&session->lock);
    if (!report->started_ns) {
        report->started_ns = monotonic_ns();
        session->started_ns = __atomic_load_n(&crowd->reached_ns[STAGE_WARM], __ATOMIC_ACQUIRE);
    }
    pthread_mutex_unlock(&session->lock);
    if (session->job->members[session_member(session, vcpu)].records)
        arm_batch(session, vcpu);
}

static int sample_in_window(struct crowd *crowd, struct session *session, struct error *error)
{
    struct stretch timed = session_timed_stretch(session);

    timed.min_samples = 1;
    vm_stop(session->vm);
    session->crowd = crowd;
    session->vm->hooks.resuming = enter_window;
    TRY(stretch_start(session, &timed, error));
    TRY(reach(crowd, STAGE_WARM, error));
    TRY(stretch_finish(session, error));
    crowd->reports[session->job->vm_index].ended_ns =
        session->started_ns + session->job->findings.timed_ns;
    return 0;
}

int crowd_leave_window(struct crowd *crowd, struct error *error)
{
    return reach(crowd, STAGE_SAMPLED, error);
}

static int keep_step(struct crowd *crowd, struct session *session, struct error *error)
{
    vm_stop(session->vm); /* its targets would spin while the other VMs boot */
    TRY(reach(crowd, STAGE_BOOTED, error));
    TRY(session_warm_up(session, error));
    TRY(sample_in_window(crowd, session, error));
    return crowd_report(crowd, session->job, error);
}

/* A job of one VM with findings of its own. Release with job_free(), also after a failure. */
static int copy_job(const struct job *job, uint32_t index, struct job *copy, struct error *error)
{
    size_t members = job->senders + job->targets, vcpus = topology_vcpus(&job->vm.topology);

    *copy = *job;
    copy->vms = 0;
    copy->vm_index = index;
    copy->findings = (struct findings){0};
    copy->members = calloc(members, sizeof(*copy->members));
    copy->vm.host_cpus = copy->host_cpus = calloc(vcpus, sizeof(int));
    if (!copy->members || !copy->host_cpus)
        return error_no_memory(error);
    memcpy(copy->members, job->members, members * sizeof(*copy->members));
    memcpy(copy->host_cpus, job->host_cpus + index * vcpus, vcpus * sizeof(int));
    return job_reset(copy, error);
}

void crowd_run_vm(struct crowd *crowd, uint32_t index)
{
    struct host host = *crowd->job->host;
    struct session *session = NULL;
    struct error error;
    struct job copy;
    int status = copy_job(crowd->job, index, &copy, &error);

    host.cancel_fd = crowd->cancel_fd;
    copy.host = &host;
    if (status == 0)
        status = session_open(&copy, &session, &error);
    if (status == 0)
        status = keep_step(crowd, session, &error);
    if (status < 0 && error.kind != ERROR_CANCELLED)
        error_prefix(&error, "VM %u", index);
    if (status < 0)
        crowd_fail(crowd, &error);
    session_close(session);
    job_free(&copy);
}

struct controller {
    struct crowd *crowd;
    uint32_t index;
    pthread_t thread;
};

static void *control(void *argument)
{
    struct controller *controller = argument;

    crowd_run_vm(controller->crowd, controller->index);
    return NULL;
}

static void launch_threads(struct crowd *crowd)
{
    const struct job *job = crowd->job;
    struct controller controllers[MAX_VMS];
    struct error error;
    uint32_t started = 0;

    for (; started < job->vms; started++) {
        struct controller *next = &controllers[started];

        *next = (struct controller){crowd, started};
        errno = thread_start(&next->thread, -1, job->host->kick_signal, control, next);
        if (errno) {
            error_format_errno(&error, "cannot start the thread of VM %u (check ulimit -u and -v)",
                               started);
            crowd_fail(crowd, &error);
            break;
        }
    }
    while (started)
        pthread_join(controllers[--started].thread, NULL);
}

/* Every VM must time the same number of operations in a sample, so one decides beforehand. */
static int choose_repeat(struct job *job, struct error *error)
{
    struct session *session = NULL;
    struct job pilot;
    int status = copy_job(job, 0, &pilot, error);

    pilot.observer = NULL;
    pilot.settings.warm_up_ns = 0;
    if (status == 0)
        status = session_open(&pilot, &session, error);
    if (status == 0)
        status = session_warm_up(session, error);
    job->repeat = pilot.repeat;
    session_close(session);
    job_free(&pilot);
    return status;
}

static int open_descriptors(struct crowd *crowd, struct error *error)
{
    struct epoll_event readable = {.events = EPOLLIN};
    bool opened = true;

    for (size_t i = 0; i < STAGES; i++)
        opened &= (crowd->reached_fds[i] = eventfd(0, EFD_CLOEXEC)) >= 0;
    opened &= (crowd->failed_fd = eventfd(0, EFD_CLOEXEC)) >= 0;
    opened &= (crowd->cancel_fd = epoll_create1(EPOLL_CLOEXEC)) >= 0;
    if (!opened || epoll_ctl(crowd->cancel_fd, EPOLL_CTL_ADD, crowd->failed_fd, &readable) ||
        epoll_ctl(crowd->cancel_fd, EPOLL_CTL_ADD, crowd->job->host->cancel_fd, &readable))
        return error_errno(error, "cannot create the VMs' barrier");
    return 0;
}

static int launch_and_collect(struct crowd *crowd, struct error *error)
{
    const struct launcher *launcher = crowd->job->launcher;

    TRY(open_descriptors(crowd, error));
    if (launcher)
        launcher->launch(launcher->context, crowd);
    else
        launch_threads(crowd);
    if (!crowd->failed)
        return crowd_collect(crowd, error);
    *error = crowd->error;
    return error_negative(error->code);
}

int crowd_run(struct job *job, struct error *error)
{
    size_t each = sizeof(struct vm_report) + (job->senders + job->targets) * sizeof(struct member);
    size_t bytes = sizeof(struct crowd) + job->vms * each;

    if (job->annex || (job->observer && !job->launcher))
        return error_unsupported(error, "only one VM can be traced at a time; leave out --vms "
                                        "and --overcommit");
    host_end_fingerprint(job->host);
    if (!job->repeat)
        TRY(choose_repeat(job, error));

    struct crowd *crowd = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                               MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (crowd == MAP_FAILED)
        return error_errno(error, "cannot map the reports of %u VMs", job->vms);
    crowd->job = job;
    crowd->members = (struct member *)&crowd->reports[job->vms];

    int status = launch_and_collect(crowd, error);
    for (size_t i = 0; i < STAGES; i++)
        close_if_open(crowd->reached_fds[i]);
    close_if_open(crowd->failed_fd);
    close_if_open(crowd->cancel_fd);
    munmap(crowd, bytes);
    return status;
}
