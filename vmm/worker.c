#include "vmm/worker.h"

#include <liburing.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "vmm/arch.h"
#include "vmm/threads.h"

#define RING_ENTRIES 8
#define SQPOLL_IDLE_MS 100

enum operation {
    READ_REQUEST = 1,
    RAISE_INTERRUPT
};

struct worker {
    struct vm *vm;
    int request_fd, interrupt_fd;
    struct io_uring ring;
    eventfd_t requests; /* where the ring reads to; it must outlive the thread */
    pthread_t thread;
    bool has_ring, has_thread;
    bool stopping; /* atomic */
};

static bool uses_ring(enum worker_kind kind)
{
    return kind == WORKER_IO_URING || kind == WORKER_SQPOLL;
}

static int open_ring(struct io_uring *ring, enum worker_kind kind, int poller_cpu,
                     struct error *error)
{
    struct io_uring_params parameters = {0};

    if (kind == WORKER_SQPOLL)
        parameters = (struct io_uring_params){.flags = IORING_SETUP_SQPOLL | IORING_SETUP_SQ_AFF,
                                              .sq_thread_cpu = (uint32_t)poller_cpu,
                                              .sq_thread_idle = SQPOLL_IDLE_MS};

    int status = io_uring_queue_init_params(RING_ENTRIES, ring, &parameters);
    if (status == -ENOSYS || status == -EPERM || status == -EACCES || status == -EINVAL)
        return error_unsupported(
            error,
            "io_uring%s is disabled here (by kernel.io_uring_disabled, a sandbox or "
            "the kernel's build); use --set worker=read",
            kind == WORKER_SQPOLL ? " with SQPOLL" : "");
    errno = -status;
    if (status < 0)
        return error_errno(error, "cannot set up io_uring");

    /* Without the first a read fails or goes to another thread; without the second it fails. */
    uint32_t needed =
        IORING_FEAT_FAST_POLL | (kind == WORKER_SQPOLL ? IORING_FEAT_SQPOLL_NONFIXED : 0);
    if ((parameters.features & needed) == needed)
        return 0;
    io_uring_queue_exit(ring);
    return error_unsupported(
        error, "this kernel's io_uring is too old for that worker; use --set worker=read");
}

int worker_check(const struct kvm *kvm, enum worker_kind kind, struct worker_cpus cpus,
                 struct error *error)
{
    struct io_uring ring;

    if (!kvm_capability(kvm, KVM_CAP_IRQFD) || !kvm_capability(kvm, KVM_CAP_IOEVENTFD_ANY_LENGTH))
        return error_unsupported(error, "needs KVM's irqfd and ioeventfd");
    if (!uses_ring(kind))
        return 0;
    if (open_ring(&ring, kind, cpus.poller, error) < 0) {
        error->kind = ERROR_UNSUPPORTED; /* whatever the cause, another kind may still work */
        return error->code;
    }
    io_uring_queue_exit(&ring);
    return 0;
}

static bool is_stopping(const struct worker *worker)
{
    return __atomic_load_n(&worker->stopping, __ATOMIC_ACQUIRE);
}

/* A worker that fails just ends; the guest then waits in vain, and the watchdog reports that. */
static void *serve_by_read(void *argument)
{
    struct worker *worker = argument;

    while (eventfd_read(worker->request_fd, &worker->requests) == 0 && !is_stopping(worker))
        eventfd_write(worker->interrupt_fd, 1);
    return NULL;
}

static bool queue(struct worker *worker, enum operation operation)
{
    static const eventfd_t one = 1;
    struct io_uring_sqe *entry = io_uring_get_sqe(&worker->ring);

    if (!entry)
        return false;
    if (operation == READ_REQUEST)
        io_uring_prep_read(entry, worker->request_fd, &worker->requests, sizeof(eventfd_t), 0);
    else
        io_uring_prep_write(entry, worker->interrupt_fd, &one, sizeof(one), 0);
    entry->user_data = operation;
    return true;
}

static bool await_request(struct worker *worker)
{
    for (;;) {
        struct io_uring_cqe *completion;
        int status = io_uring_submit_and_wait(&worker->ring, 1);

        if (status < 0 && status != -EINTR)
            return false;
        while (io_uring_peek_cqe(&worker->ring, &completion) == 0) {
            bool succeeded = completion->res == sizeof(eventfd_t);
            bool is_request = completion->user_data == READ_REQUEST;

            io_uring_cqe_seen(&worker->ring, completion);
            if (is_request || !succeeded)
                return succeeded;
        }
    }
}

/* The answer to one request and the read of the next go to the kernel together. */
static void *serve_by_ring(void *argument)
{
    struct worker *worker = argument;

    while (queue(worker, READ_REQUEST) && await_request(worker) && !is_stopping(worker) &&
           queue(worker, RAISE_INTERRUPT))
        continue;
    return NULL;
}

static int connect_interrupt(struct worker *worker, const struct vcpu *vcpu, struct error *error)
{
    int gsi = arch_route_device_interrupt(vcpu, error);

    TRY(gsi);
    worker->interrupt_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (worker->interrupt_fd < 0)
        return error_errno(error, "cannot create an eventfd");

    struct kvm_irqfd request = {.fd = (uint32_t)worker->interrupt_fd, .gsi = (uint32_t)gsi};
    return kvm_ioctl(worker->vm->kvm, worker->vm->fd, KVM_IRQFD, &request, error);
}

static int connect_doorbell(struct worker *worker, struct error *error)
{
    worker->request_fd = eventfd(0, EFD_CLOEXEC);
    if (worker->request_fd < 0)
        return error_errno(error, "cannot create an eventfd");

    /* With no length to match, KVM on Intel answers without decoding the store. */
    struct kvm_ioeventfd request = {.addr = ABI_MMIO_REQUEST, .len = 0, .fd = worker->request_fd};
    return kvm_ioctl(worker->vm->kvm, worker->vm->fd, KVM_IOEVENTFD, &request, error);
}

int worker_start(struct vcpu *vcpu, enum worker_kind kind, struct worker_cpus cpus,
                 struct worker **started, struct error *error)
{
    struct worker *worker = *started = malloc(sizeof(*worker));

    if (!worker)
        return error_no_memory(error);
    *worker = (struct worker){.vm = vcpu->vm, .request_fd = -1, .interrupt_fd = -1};
    TRY(connect_interrupt(worker, vcpu, error));
    if (kind == WORKER_SYNC) {
        vcpu->vm->request_irqfd = worker->interrupt_fd;
        return 0;
    }
    TRY(connect_doorbell(worker, error));
    if (uses_ring(kind)) {
        TRY(open_ring(&worker->ring, kind, cpus.poller, error));
        worker->has_ring = true;
    }
    errno = thread_start(&worker->thread, cpus.thread, vcpu->vm->config.kick_signal,
                         uses_ring(kind) ? serve_by_ring : serve_by_read, worker);
    worker->has_thread = !errno;
    return errno ? error_errno(error, "cannot start the device's worker thread") : 0;
}

void worker_stop(struct worker *worker)
{
    if (!worker)
        return;
    if (worker->has_thread) {
        __atomic_store_n(&worker->stopping, true, __ATOMIC_RELEASE);
        eventfd_write(worker->request_fd, 1);
        pthread_join(worker->thread, NULL);
    }
    if (worker->has_ring)
        io_uring_queue_exit(&worker->ring);
    worker->vm->request_irqfd = -1;
    if (worker->request_fd >= 0)
        close(worker->request_fd);
    if (worker->interrupt_fd >= 0)
        close(worker->interrupt_fd);
    free(worker);
}
