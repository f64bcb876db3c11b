#include "vmm/threads.h"

#include <sched.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "vmm/clock.h"
#include "vmm/run.h"

#define THREAD_STACK_BYTES (512 * KIB)

static void on_kick(int signal)
{
    (void)signal;
}

int kick_signal_install(int signal, struct error *error)
{
    struct sigaction action = {.sa_handler = on_kick, .sa_flags = SA_RESTART};
    struct sigaction old;

    if (sigaction(signal, NULL, &old) == 0 && old.sa_handler != SIG_DFL &&
        old.sa_handler != SIG_IGN && old.sa_handler != on_kick)
        return error_set(error, ERROR_INPUT, EBUSY,
                         "signal %d already has a handler; choose another for stopping vCPUs",
                         signal);
    if (sigaction(signal, &action, NULL))
        return error_input(error, "signal %d cannot be handled; choose another for stopping vCPUs",
                           signal);
    return 0;
}

/* Called with the lock held. */
static void park(struct vcpu *vcpu, enum action action)
{
    struct vm *vm = vcpu->vm;

    vcpu->running = false;
    if (action == ACTION_FAULT && !vm->faulted)
        vm->faulted = vcpu;
    if ((vcpu->awaited && vm->awaited && --vm->awaited == 0) || action == ACTION_FAULT)
        eventfd_write(vm->wake_fd, 1);
    if (--vm->running == 0)
        pthread_cond_signal(&vm->all_parked);
}

static void *vcpu_thread(void *argument)
{
    struct vcpu *vcpu = argument;
    struct vm *vm = vcpu->vm;

    pthread_mutex_lock(&vm->lock);
    vcpu->thread_id = gettid();
    while (!vm->closing) {
        if (!vcpu->running) {
            pthread_cond_wait(&vcpu->resumed, &vm->lock);
            continue;
        }
        pthread_mutex_unlock(&vm->lock);
        if (vm->hooks.resuming)
            vm->hooks.resuming(vm->hooks.context, vcpu);
        enum action action = vcpu_run(vcpu);
        pthread_mutex_lock(&vm->lock);
        park(vcpu, action);
    }
    pthread_mutex_unlock(&vm->lock);
    return NULL;
}

/* These return a positive errno, as pthreads do. */
static int pin(pthread_attr_t *attributes, size_t host_cpu)
{
    cpu_set_t *set = CPU_ALLOC(host_cpu + 1);
    size_t bytes = CPU_ALLOC_SIZE(host_cpu + 1);

    if (!set)
        return ENOMEM;
    CPU_ZERO_S(bytes, set);
    CPU_SET_S(host_cpu, bytes, set);

    int number = pthread_attr_setaffinity_np(attributes, bytes, set);
    CPU_FREE(set);
    return number;
}

/* The process's own signals go to its own threads, never to a vCPU in mid-measurement. */
static int block_signals(pthread_attr_t *attributes, int kick_signal)
{
    const int needed[] = {kick_signal, SIGSEGV, SIGBUS, SIGILL, SIGFPE};
    sigset_t blocked;

    sigfillset(&blocked);
    for (size_t i = 0; i < COUNT_OF(needed); i++)
        sigdelset(&blocked, needed[i]);
    return pthread_attr_setsigmask_np(attributes, &blocked);
}

int thread_start(pthread_t *thread, int host_cpu, int kick_signal, void *(*function)(void *),
                 void *argument)
{
    pthread_attr_t attributes;
    int number = pthread_attr_init(&attributes);

    if (number)
        return number;
    number = pthread_attr_setstacksize(&attributes, THREAD_STACK_BYTES);
    if (!number)
        number = block_signals(&attributes, kick_signal);
    if (!number && host_cpu >= 0)
        number = pin(&attributes, (size_t)host_cpu);
    if (!number)
        number = pthread_create(thread, &attributes, function, argument);
    pthread_attr_destroy(&attributes);
    return number;
}

int threads_create(struct vm *vm, struct error *error)
{
    for (uint32_t i = 0; i < vm->vcpu_count; i++) {
        struct vcpu *vcpu = &vm->vcpus[i];

        errno = thread_start(&vcpu->thread, vm->config.host_cpus ? vm->config.host_cpus[i] : -1,
                             vm->config.kick_signal, vcpu_thread, vcpu);
        vcpu->has_thread = !errno;
        if (errno)
            return error_errno(error, "cannot start the thread of vCPU %u (check ulimit -u and -v)",
                               i);
    }
    return 0;
}

void threads_end(struct vm *vm)
{
    vm_stop(vm);
    pthread_mutex_lock(&vm->lock);
    vm->closing = true;
    pthread_mutex_unlock(&vm->lock);
    for (uint32_t i = 0; i < vm->vcpu_count; i++)
        pthread_cond_signal(&vm->vcpus[i].resumed);
}

void threads_join(struct vm *vm)
{
    for (uint32_t i = 0; i < vm->vcpu_count; i++)
        if (vm->vcpus[i].has_thread)
            pthread_join(vm->vcpus[i].thread, NULL);
}

/* Called with the lock held. */
static void unpark(struct vcpu *vcpu)
{
    __atomic_store_n(&vcpu->run->immediate_exit, 0, __ATOMIC_SEQ_CST);
    vcpu->running = true;
    vcpu->vm->running++;
}

void vcpu_resume(struct vcpu *vcpu, bool awaited)
{
    struct vm *vm = vcpu->vm;

    pthread_mutex_lock(&vm->lock);
    if (!vcpu->running) {
        unpark(vcpu);
        vcpu->awaited = awaited;
        vm->awaited += awaited;
    }
    pthread_mutex_unlock(&vm->lock);
    pthread_cond_signal(&vcpu->resumed);
}

void vm_resume_until_one_parks(struct vm *vm)
{
    pthread_mutex_lock(&vm->lock);
    vm->awaited = 1;
    for (uint32_t i = 0; i < vm->vcpu_count; i++) {
        vm->vcpus[i].awaited = true;
        if (!vm->vcpus[i].running)
            unpark(&vm->vcpus[i]);
    }
    pthread_mutex_unlock(&vm->lock);
    for (uint32_t i = 0; i < vm->vcpu_count; i++)
        pthread_cond_signal(&vm->vcpus[i].resumed);
}

/*
 * The signal ends a KVM_RUN that has begun. It would be lost on one that is just about to, so
 * immediate_exit is set first: KVM looks at that on the way in.
 */
void vm_stop(struct vm *vm)
{
    pthread_mutex_lock(&vm->lock);
    for (uint32_t i = 0; vm->running && i < vm->vcpu_count; i++) {
        if (!vm->vcpus[i].running)
            continue;
        __atomic_store_n(&vm->vcpus[i].run->immediate_exit, 1, __ATOMIC_SEQ_CST);
        pthread_kill(vm->vcpus[i].thread, vm->config.kick_signal);
    }
    while (vm->running)
        pthread_cond_wait(&vm->all_parked, &vm->lock);
    pthread_mutex_unlock(&vm->lock);
}

uint64_t vcpu_cpu_ns(const struct vcpu *vcpu)
{
    clockid_t clock;

    return pthread_getcpuclockid(vcpu->thread, &clock) ? 0 : clock_ns(clock);
}
