/* While a command measures: its host, Ctrl-C and the progress line. */
#include "bench/cli/measuring.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "vmm/clock.h"

#define ERASE_LINE "\r\033[K"
#define PROGRESS_INTERVAL_NS (100 * NS_PER_MS)

static const int stop_signals[] = {SIGINT, SIGTERM, SIGHUP};
static void (*volatile cancel_function)(void *target);
static void *volatile cancel_target;

static void on_stop_signal(int signal)
{
    void *target = cancel_target;

    (void)signal;
    if (target)
        cancel_function(target);
}

void cancel_on_signals(void (*cancel)(void *target), void *target)
{
    struct sigaction action = {.sa_handler = on_stop_signal, .sa_flags = SA_RESTART};
    struct sigaction old;

    cancel_target = NULL;
    cancel_function = cancel;
    cancel_target = target;
    for (size_t i = 0; target && i < COUNT_OF(stop_signals); i++) {
        sigaction(stop_signals[i], &action, &old);
        if (stop_signals[i] == SIGHUP && old.sa_handler == SIG_IGN) /* under nohup */
            sigaction(SIGHUP, &old, NULL);
    }
}

void lift_descriptor_limit(void)
{
    struct rlimit descriptors;

    if (getrlimit(RLIMIT_NOFILE, &descriptors) == 0) {
        descriptors.rlim_cur = descriptors.rlim_max;
        setrlimit(RLIMIT_NOFILE, &descriptors);
    }
}

static void cancel_host(void *host)
{
    host_cancel(host);
}

int open_host(const struct arguments *arguments, const struct kvm_observer *observer,
              struct host *host, struct error *error)
{
    struct host_options options = {.device = option_value(arguments, "device", NULL)};

    lift_descriptor_limit();
    if (observer)
        options.observer = *observer;
    TRY(host_open(host, &options, error));
    cancel_on_signals(cancel_host, host);
    return 0;
}

void close_host(struct host *host)
{
    cancel_on_signals(NULL, NULL);
    host_close(host);
}

struct progress_line progress_line_start(void)
{
    const char *terminal = getenv("TERM");

    return (struct progress_line){
        .visible = isatty(STDERR_FILENO) && !(terminal && !strcmp(terminal, "dumb")),
        .started_ns = monotonic_ns(),
    };
}

void show_progress(struct progress_line *line, const char *probe, uint64_t done, uint64_t total)
{
    uint64_t now = monotonic_ns();

    if (!line->visible || (probe && now - line->shown_ns < PROGRESS_INTERVAL_NS))
        return;
    line->shown_ns = now;
    fputs(ERASE_LINE, stderr);
    if (probe)
        fprintf(stderr, "run %zu of %zu: %s", (size_t)done + 1, (size_t)total, probe);
    if (probe && done)
        fprintf(stderr, ", %.0f s left",
                ceil((double)(now - line->started_ns) / NS_PER_S * (double)(total - done) /
                     (double)done));
}

static void report_progress(void *line, const struct progress *progress)
{
    show_progress(line, progress->next ? progress->next->probe->name : NULL, progress->done,
                  progress->total);
}

int run_plan(struct plan *plan, struct error *error)
{
    struct progress_line line = progress_line_start();

    plan->report = report_progress;
    plan->context = &line;
    host_begin_fingerprint(plan->host);

    int status = plan_run(plan, error);
    plan->report = NULL;
    plan->context = NULL;
    return status < 0 && error->kind == ERROR_CANCELLED ? 0 : status;
}
