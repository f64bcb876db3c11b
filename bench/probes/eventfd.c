/* A paravirtual device's doorbell by itself: a write that KVM turns into an eventfd's signal. */
#include <string.h>
#include <sys/eventfd.h>

#include "bench/probes/rows.h"

static const struct parameter bus = {"bus", "where the doorbell is", CHOICES_OF(ABI_BUSES),
                                     .fallback = "mmio"};
static const struct parameter match = {
    "match", "whether any write rings it, or only one of the right length and value",
    CHOICES("wildcard", "data"), .fallback = "wildcard"};

static int configure(struct job *job, struct error *error)
{
    if (!kvm_capability(&job->host->kvm, KVM_CAP_IOEVENTFD_ANY_LENGTH))
        return error_unsupported(error, "needs KVM's ioeventfd");
    if (job_value(job, &bus) == BUS_PORT && strcmp(job->host->kind.arch, "x86_64") != 0)
        return error_unsupported(error, "only x86 has I/O ports; use bus=mmio");
    return 0;
}

/* The run's state is the descriptor plus one, so that zero is none. */
static int descriptor(const struct run *run)
{
    return (int)(intptr_t)run->probe_state - 1;
}

/* It covers the null device, so a write that misses is counted by the monitor. */
static int attach(struct run *run, struct error *error)
{
    bool port = job_value(run->job, &bus) == BUS_PORT, by_data = job_value(run->job, &match);
    struct kvm_ioeventfd request = {
        .datamatch = ABI_EVENTFD_DATA,
        .addr = port ? ABI_PORT_NULL : ABI_MMIO_NULL,
        /* With no length to match, KVM on Intel answers without decoding the store. */
        .len = port      ? sizeof(uint8_t)
               : by_data ? sizeof(uint32_t)
                         : 0,
        .fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
        .flags =
            (port ? KVM_IOEVENTFD_FLAG_PIO : 0U) | (by_data ? KVM_IOEVENTFD_FLAG_DATAMATCH : 0U),
    };

    if (request.fd < 0)
        return error_errno(error, "cannot create an eventfd");
    run->probe_state = (void *)((intptr_t)request.fd + 1);
    return kvm_ioctl(run->vm->kvm, run->vm->fd, KVM_IOEVENTFD, &request, error);
}

static void release(struct run *run)
{
    close_if_open(descriptor(run));
}

static int count_signals(struct run *run, struct vcpu *vcpu, struct error *error)
{
    eventfd_t signals = 0;

    if (eventfd_read(descriptor(run), &signals) && errno != EAGAIN)
        return error_errno(error, "cannot read the eventfd");
    vcpu->shared->counters[COUNTER_HOST_SIGNALS] += signals;
    return 0;
}

const struct probe eventfd_probes[] = {
    {"exit.eventfd", "a write to an ioeventfd that nobody waits on", .path = PATH_KERNEL,
     .handler = "kvm_io_bus_write, ioeventfd_write", ONE_INSTRUCTION(&bus, &match),
     .user_roles = SENDERS, .user_roles_if_interpreted = SENDERS, .configure = configure,
     .prepare = attach, .release = release, .after_batch = count_signals,
     .evidence = CLAIMS(
         EXACTLY("guest.host_eventfd_signals", 1, "the writes did not all signal the eventfd"),
         STAYS_IN_KERNEL("mmio"), STAYS_IN_KERNEL("pio"))},
    {0},
};
