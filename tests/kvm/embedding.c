/* The library as a guest in someone else's process: one test for each promise in libexitlab(3). */
#include <fcntl.h>
#include <grp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/folder.h"
#include "tests/support/library.h"
#include "vmm/clock.h"

#define NOBODY 65534
#define DESCRIPTORS_SEARCHED 256
#define PATIENCE_NS (20 * NS_PER_S)

/* Every kind of thread and descriptor that a handle can hold. */
static struct exitlab *open_busy(struct exitlab_options options)
{
    struct exitlab *lab = open_on("exit.mmio", options);

    assert_done(exitlab_select(lab, "ipi.halted"));
    assert_done(exitlab_select(lab, "io.roundtrip"));
    assert_true(samples_exactly(lab, 4));
    return lab;
}

static void assert_child_succeeds(pid_t child)
{
    int status;

    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

TEST(library_prints_nothing)
{
    struct exitlab *lab = open_on("exit.mmio", NO_OPTIONS);
    int capture = memfd_create("capture", MFD_CLOEXEC);
    int out = dup(STDOUT_FILENO), err = dup(STDERR_FILENO);
    const char *json;

    fflush(NULL);
    dup2(capture, STDOUT_FILENO);
    dup2(capture, STDERR_FILENO);
    bool as_planned = exitlab_select(lab, "nonsense") < 0 && !exitlab_select(lab, "tlb.page") &&
                      !exitlab_select(lab, "ipi.running") && !exitlab_set(lab, "smp", "1") &&
                      !exitlab_set(lab, "flush", "off") && !exitlab_set(lab, "runs", "1") &&
                      !exitlab_run(lab) && !exitlab_json(lab, &json);
    exitlab_close(lab);
    fflush(NULL);
    dup2(out, STDOUT_FILENO);
    dup2(err, STDERR_FILENO);
    assert_true(as_planned);
    assert_int_equal(lseek(capture, 0, SEEK_END), 0);
    close(capture);
    close(out);
    close(err);
}

TEST(library_descriptors_close_on_exec)
{
    bool was_open[DESCRIPTORS_SEARCHED];
    int opened = 0;

    test_host();
    for (int fd = 0; fd < DESCRIPTORS_SEARCHED; fd++)
        was_open[fd] = fcntl(fd, F_GETFD) >= 0;

    struct exitlab *lab = open_busy(NO_OPTIONS);
    for (int fd = 0; fd < DESCRIPTORS_SEARCHED; fd++) {
        int flags = was_open[fd] ? -1 : fcntl(fd, F_GETFD);

        require(flags < 0 || flags & FD_CLOEXEC, "descriptor %d would outlive exec()", fd);
        opened += flags >= 0;
    }
    assert_true(opened > 10);
    exitlab_close(lab);
}

TEST(library_leaves_no_descriptor_or_thread_behind)
{
    exitlab_close(open_busy(NO_OPTIONS)); /* a sanitiser starts a thread of its own, once */

    int descriptors = count_entries("/proc/self/fd"), threads = count_entries("/proc/self/task");
    struct exitlab *lab = open_busy(NO_OPTIONS);

    assert_true(count_entries("/proc/self/task") > threads);
    exitlab_close(lab);
    assert_int_equal(count_entries("/proc/self/fd"), descriptors);
    /* A joined thread is listed for a moment longer. */
    for (uint64_t start = monotonic_ns(); count_entries("/proc/self/task") > threads; usleep(1000))
        require(monotonic_ns() - start < PATIENCE_NS, "a thread was left behind");
}

/* How often the process's other threads have stopped running, and how long they ran. */
static void others_usage(long *switches, uint64_t *cpu_ns)
{
    struct rusage all, own;

    getrusage(RUSAGE_SELF, &all);
    getrusage(RUSAGE_THREAD, &own);
    *switches = all.ru_nvcsw + all.ru_nivcsw - own.ru_nvcsw - own.ru_nivcsw;
    *cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
}

/* They may still be on their way to sleep at first, so it waits for one quiet spell. */
TEST(library_uses_no_cpu_while_idle)
{
    const useconds_t spell_us = 80000; /* ThreadSanitizer's own thread wakes every 100 ms */
    struct exitlab *lab = open_busy(NO_OPTIONS);
    uint64_t start = monotonic_ns(), cpu_before, cpu_after;
    long switches_before, switches_after;

    do {
        require(monotonic_ns() - start < PATIENCE_NS, "an idle handle keeps running");
        others_usage(&switches_before, &cpu_before);
        usleep(spell_us);
        others_usage(&switches_after, &cpu_after);
    } while (switches_after != switches_before ||
             cpu_after - cpu_before > spell_us * NS_PER_US / 10);
    assert_true(samples_exactly(lab, 4));
    exitlab_close(lab);
}

struct surroundings {
    void (*handlers[NSIG])(int);
    bool blocked[NSIG];
    cpu_set_t affinity;
    struct rlimit limits[RLIM_NLIMITS];
};

static void survey(struct surroundings *now)
{
    sigset_t mask;

    memset(now, 0, sizeof(*now));
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    for (int signal = 1; signal < NSIG; signal++) {
        struct sigaction action = {0};

        sigaction(signal, NULL, &action);
        now->handlers[signal] = action.sa_handler;
        now->blocked[signal] = sigismember(&mask, signal) == 1;
    }
    sched_getaffinity(0, sizeof(now->affinity), &now->affinity);
    for (unsigned limit = 0; limit < RLIM_NLIMITS; limit++)
        getrlimit(limit, &now->limits[limit]);
}

static void ignore(int signal)
{
    (void)signal;
}

TEST(library_changes_nothing_but_the_chosen_signal)
{
    const int chosen = SIGRTMIN + 3;
    struct surroundings before, after;
    struct rlimit usual;
    sigset_t all, mask;

    test_host();
    getrlimit(RLIMIT_NOFILE, &usual);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){DESCRIPTORS_SEARCHED, usual.rlim_max});
    void (*kick)(int) = signal(SIGSTKFLT, ignore);
    sigemptyset(&all);
    sigaddset(&all, chosen); /* vCPUs must be stoppable although the caller blocks it */
    pthread_sigmask(SIG_BLOCK, &all, &mask);
    survey(&before);

    struct exitlab *lab;
    assert_refused(exitlab_open(&lab, NULL), EINVAL, "already has a handler");
    exitlab_close(lab);
    lab = open_busy((struct exitlab_options){.signal = chosen});
    survey(&after);
    exitlab_close(lab);

    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    signal(SIGSTKFLT, kick);
    setrlimit(RLIMIT_NOFILE, &usual);
    assert_true(after.handlers[chosen] != before.handlers[chosen]);
    after.handlers[chosen] = before.handlers[chosen];
    assert_memory_equal(&before, &after, sizeof(before));
}

static bool measures_unprivileged(int kvm)
{
    struct exitlab_options options = {
        .size = sizeof(options), .flags = EXITLAB_USE_FD, .kvm_fd = kvm, .device = "/nonexistent"};
    struct exitlab *lab = NULL;

    if (geteuid() == 0 && (setgroups(0, NULL) || setgid(NOBODY) || setuid(NOBODY)))
        return false;

    bool works = !exitlab_open(&lab, &options) && !exitlab_select(lab, "exit.mmio") &&
                 samples_exactly(lab, 10);
    exitlab_close(lab);
    return works && fcntl(kvm, F_GETFD) == 0; /* still open, and as it was */
}

TEST(library_works_from_a_descriptor_without_root)
{
    test_host();

    int kvm = open(host_default_device(), O_RDWR);
    pid_t child = fork();

    if (child == 0)
        _exit(!measures_unprivileged(kvm));
    close(kvm);
    assert_child_succeeds(child);
}

struct user {
    pthread_t thread;
    uint64_t samples;
    bool cancels, content;
    char complaint[512];
};

static void *use_a_handle(void *argument)
{
    struct user *user = argument;
    struct exitlab *lab;
    const char *json;

    user->content = !exitlab_open(&lab, NULL) && !exitlab_select(lab, "exit.mmio");
    for (int call = 0; user->content && call < 5; call++) {
        if (user->cancels)
            exitlab_cancel(lab);
        user->content = user->cancels ? exitlab_sample(lab, 1) == -ECANCELED
                                      : samples_exactly(lab, user->samples) &&
                                            !exitlab_json(lab, &json) && !*exitlab_error(lab);
    }
    snprintf(user->complaint, sizeof(user->complaint), "%s", exitlab_error(lab));
    exitlab_close(lab);
    return NULL;
}

TEST(library_handles_on_several_threads_do_not_interfere)
{
    struct user users[] = {{.samples = 11}, {.samples = 23}, {.cancels = true}, {.samples = 37}};

    test_host();
    for (size_t i = 0; i < COUNT_OF(users); i++)
        assert_int_equal(pthread_create(&users[i].thread, NULL, use_a_handle, &users[i]), 0);
    for (size_t i = 0; i < COUNT_OF(users); i++)
        pthread_join(users[i].thread, NULL);
    for (size_t i = 0; i < COUNT_OF(users); i++)
        require(users[i].content, "thread %zu got a wrong answer: %s", i, users[i].complaint);
}

static _Atomic unsigned ticks, ticks_elsewhere;

static void on_tick(int signal)
{
    (void)signal;
    ticks++;
    ticks_elsewhere += gettid() != getpid();
}

/* Without SA_RESTART, so that every system call that can be interrupted is. */
TEST(library_is_unharmed_by_a_profilers_signals)
{
    const struct itimerval often = {{0, 2000}, {0, 2000}}, never = {0};
    struct sigaction action = {.sa_handler = on_tick}, old_profile, old_alarm;

    test_host();
    sigaction(SIGPROF, &action, &old_profile);
    sigaction(SIGALRM, &action, &old_alarm);
    setitimer(ITIMER_PROF, &often, NULL);
    setitimer(ITIMER_REAL, &often, NULL);
    while (ticks < 100) {
        struct exitlab *lab = open_busy(NO_OPTIONS);

        assert_true(samples_exactly(lab, 20));
        assert_int_equal(number_in(lab, 1, "samples"), 20);
        exitlab_close(lab);
    }
    setitimer(ITIMER_PROF, &never, NULL);
    setitimer(ITIMER_REAL, &never, NULL);
    sigaction(SIGPROF, &old_profile, NULL);
    sigaction(SIGALRM, &old_alarm, NULL);
    assert_int_equal(ticks_elsewhere, 0);
}

static bool is_refused_in_child(struct exitlab *lab)
{
    bool refused = exitlab_sample(lab, 1) == -ECHILD && strstr(exitlab_error(lab), "fork");

    exitlab_cancel(lab);
    exitlab_close(lab);
    return refused;
}

struct sampler {
    struct exitlab *lab;
    _Atomic bool stop;
    bool content;
};

static void *keep_sampling(void *argument)
{
    struct sampler *sampler = argument;

    do
        sampler->content = samples_exactly(sampler->lab, 10);
    while (sampler->content && !sampler->stop);
    sampler->content = sampler->content && samples_exactly(sampler->lab, 11);
    return NULL;
}

TEST(library_is_unharmed_by_a_fork_in_mid_measurement)
{
    struct sampler sampler = {open_busy(NO_OPTIONS)};
    pthread_t thread;

    assert_int_equal(pthread_create(&thread, NULL, keep_sampling, &sampler), 0);
    for (int i = 0; i < 6; i++) {
        pid_t child = fork();

        if (child == 0)
            _exit(i % 2 && !is_refused_in_child(sampler.lab));
        assert_child_succeeds(child);
    }
    sampler.stop = true;
    pthread_join(thread, NULL);
    require(sampler.content, "%s", exitlab_error(sampler.lab));
    exitlab_close(sampler.lab);
}
