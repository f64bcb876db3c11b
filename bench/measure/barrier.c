#include "bench/measure/barrier.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

#include "vmm/clock.h"

int barrier_open(struct barrier *barrier, uint32_t parties, int host_cancel_fd, struct error *error)
{
    struct epoll_event readable = {.events = EPOLLIN};
    bool opened = true;

    *barrier = (struct barrier){parties};
    for (size_t i = 0; i < STAGES; i++)
        opened &= (barrier->reached_fds[i] = eventfd(0, EFD_CLOEXEC)) >= 0;
    opened &= (barrier->failed_fd = eventfd(0, EFD_CLOEXEC)) >= 0;
    opened &= (barrier->cancel_fd = epoll_create1(EPOLL_CLOEXEC)) >= 0;
    if (!opened || epoll_ctl(barrier->cancel_fd, EPOLL_CTL_ADD, barrier->failed_fd, &readable) ||
        epoll_ctl(barrier->cancel_fd, EPOLL_CTL_ADD, host_cancel_fd, &readable))
        return error_errno(error, "cannot create the VMs' barrier");
    return 0;
}

void barrier_close(struct barrier *barrier)
{
    for (size_t i = 0; i < STAGES; i++)
        close_if_open(barrier->reached_fds[i]);
    close_if_open(barrier->failed_fd);
    close_if_open(barrier->cancel_fd);
}

/* Nobody reads the eventfd, so one write releases all who wait. */
int barrier_await(const struct barrier *barrier, enum stage stage, struct error *error)
{
    struct pollfd events[] = {{barrier->reached_fds[stage], POLLIN, 0},
                              {barrier->cancel_fd, POLLIN, 0}};

    while (poll(events, COUNT_OF(events), -1) < 0)
        if (errno != EINTR)
            return error_errno(error, "cannot wait for the other VMs");
    return events[1].revents ? error_interrupted(error) : 0;
}

int barrier_reach(struct barrier *barrier, enum stage stage, struct error *error)
{
    if (!barrier)
        return 0;
    if (__atomic_add_fetch(&barrier->arrivals[stage], 1, __ATOMIC_ACQ_REL) == barrier->parties) {
        __atomic_store_n(&barrier->reached_ns[stage], monotonic_ns(), __ATOMIC_RELEASE);
        eventfd_write(barrier->reached_fds[stage], 1);
    }
    return barrier_await(barrier, stage, error);
}

bool barrier_fail(struct barrier *barrier, const struct error *error)
{
    bool first = !__atomic_exchange_n(&barrier->failed, true, __ATOMIC_ACQ_REL);

    if (first)
        barrier->error = *error;
    eventfd_write(barrier->failed_fd, 1);
    return first;
}
