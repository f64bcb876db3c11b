#include "vmm/watchdog.h"

#include <poll.h>
#include <sys/eventfd.h>

#include "vmm/clock.h"
#include "vmm/diagnose.h"
#include "vmm/text.h"
#include "vmm/threads.h"

#define CHECK_INTERVAL_MS 50
#define PAUSE_NS (250 * NS_PER_MS) /* a check that comes this late was held up from outside */
#define VCPUS_DESCRIBED 4

static int time_out(struct vm *vm, const char *what, struct error *error)
{
    const struct vcpu *last = NULL;
    unsigned described = 0;

    vm_stop(vm);

    int status = error_failed(error, ETIMEDOUT, "timed out: %s", what);
    for (uint32_t i = 0; i < vm->vcpu_count && described < VCPUS_DESCRIBED; i++) {
        if (vm->vcpus[i].last_exit.type == EXIT_CALL)
            continue; /* it parked of its own accord */
        text_append(error->message, sizeof(error->message), "; ");
        diagnose_whereabouts(&vm->vcpus[i], error->message, sizeof(error->message));
        described++;
        last = &vm->vcpus[i];
    }
    if (described == 1)
        diagnose_stall(last, error);
    return status;
}

/* Positive while there is more to wait for. */
static int look(struct vm *vm, struct error *error)
{
    pthread_mutex_lock(&vm->lock);
    const struct vcpu *faulted = vm->faulted;
    bool waiting = vm->awaited > 0;
    pthread_mutex_unlock(&vm->lock);

    if (!faulted)
        return waiting;
    vm_stop(vm);
    *error = faulted->error;
    return error_negative(error->code);
}

int vm_wait(struct vm *vm, struct watchdog *watchdog, struct error *error)
{
    struct pollfd events[] = {{vm->wake_fd, POLLIN, 0}, {watchdog->cancel_fd, POLLIN, 0}};
    uint64_t checked_at = monotonic_ns();
    uint64_t progress = 0, quiet_ns = 0;
    eventfd_t ignored;
    int status;

    while ((status = look(vm, error)) > 0) {
        if (watchdog->deadline_ns && checked_at > watchdog->deadline_ns + watchdog->paused_ns)
            return time_out(vm, "the run took longer than --timeout allows", error);
        if (quiet_ns > watchdog->stall_ns)
            return time_out(vm, "the guest made no progress (--timeout sets the limit)", error);
        if (poll(events, COUNT_OF(events), CHECK_INTERVAL_MS) > 0 && events[1].revents) {
            vm_stop(vm);
            return error_interrupted(error);
        }
        eventfd_read(vm->wake_fd, &ignored);

        uint64_t waited = monotonic_ns() - checked_at;
        uint64_t latest = 0;

        for (uint32_t i = 0; i < vm->vcpu_count; i++)
            latest += __atomic_load_n(&vm->vcpus[i].progress, __ATOMIC_RELAXED);
        checked_at += waited;
        if (waited > PAUSE_NS) {
            watchdog->paused_ns += waited;
            waited = 0;
        }
        quiet_ns = latest == progress ? quiet_ns + waited : 0;
        progress = latest;
    }
    return status;
}
