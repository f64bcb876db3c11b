#include "bench/cli/measuring.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "vmm/clock.h"

#define ERASE_LINE "\r\033[K"
#define PROGRESS_INTERVAL_NS (100 * NS_PER_MS)
#define SAME_REQUEST_NS (20 * NS_PER_MS) /* timeout(1) signals the process, then its group */
#define GRACE_SECONDS 1

static const int stop_signals[] = {SIGINT, SIGTERM, SIGHUP};
static const struct host *volatile host_to_cancel;

static void give_up(int number)
{
    (void)number;
    _exit(STATUS_INTERRUPTED);
}

/* The first asks for an orderly end. A second sets it a deadline, since the output may be blocked.
 */
static void on_stop_signal(int number)
{
    static uint64_t first_ns;
    static bool repeated;
    const struct host *host = host_to_cancel;

    (void)number;
    if (host)
        host_cancel(host);
    if (!first_ns) {
        first_ns = monotonic_ns();
    } else if (!repeated && monotonic_ns() - first_ns > SAME_REQUEST_NS) {
        repeated = true;
        signal(SIGALRM, give_up);
        alarm(GRACE_SECONDS);
    }
}

static void cancel_on_signals(const struct host *host)
{
    struct sigaction action = {.sa_handler = on_stop_signal, .sa_flags = SA_RESTART};
    struct sigaction old;

    host_to_cancel = host;
    for (size_t i = 0; i < COUNT_OF(stop_signals); i++) {
        sigaction(stop_signals[i], &action, &old);
        if (stop_signals[i] == SIGHUP && old.sa_handler == SIG_IGN) /* under nohup */
            sigaction(SIGHUP, &old, NULL);
    }
}

/* Each vCPU costs descriptors, and the usual soft limit is too low for the largest VMs. */
static void lift_descriptor_limit(void)
{
    struct rlimit descriptors;

    if (getrlimit(RLIMIT_NOFILE, &descriptors) == 0) {
        descriptors.rlim_cur = descriptors.rlim_max;
        setrlimit(RLIMIT_NOFILE, &descriptors);
    }
}

int open_host(const struct arguments *arguments, const struct kvm_observer *observer,
              struct host *host, struct error *error)
{
    struct host_options options = {.device = option_value(arguments, "device", NULL)};

    lift_descriptor_limit();
    if (observer)
        options.observer = *observer;
    TRY(host_open(host, &options, error));
    cancel_on_signals(host);
    return 0;
}

void close_host(struct host *host)
{
    host_to_cancel = NULL;
    host_close(host);
}

struct progress_line {
    uint64_t started_ns, shown_ns;
};

static void show_progress(void *context, const struct progress *progress)
{
    struct progress_line *line = context;
    uint64_t now = monotonic_ns(), done = progress->done;

    if (progress->next && now - line->shown_ns < PROGRESS_INTERVAL_NS)
        return;
    line->shown_ns = now;
    fputs(ERASE_LINE, stderr);
    if (progress->next)
        fprintf(stderr, "run %zu of %zu: %s", (size_t)done + 1, (size_t)progress->total,
                progress->next->probe->name);
    if (progress->next && done)
        fprintf(stderr, ", %.0f s left",
                ceil((double)(now - line->started_ns) / NS_PER_S *
                     (double)(progress->total - done) / (double)done));
}

int run_plan(struct plan *plan, struct error *error)
{
    const char *terminal = getenv("TERM");
    struct progress_line line = {monotonic_ns()};

    if (isatty(STDERR_FILENO) && !(terminal && !strcmp(terminal, "dumb")))
        plan->report = show_progress;
    plan->context = &line;
    host_begin_fingerprint(plan->host);

    int status = plan_run(plan, error);
    plan->report = NULL;
    plan->context = NULL;
    return status < 0 && error->kind == ERROR_CANCELLED ? 0 : status;
}
