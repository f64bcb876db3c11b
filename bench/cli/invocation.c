/* What a command takes up while it runs, and releasing it all at the end. */
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "bench/cli/command.h"
#include "bench/document/allocate.h"
#include "bench/trace/timeline.h"
#include "vmm/clock.h"

#define SAME_REQUEST_NS (20 * NS_PER_MS) /* timeout(1) signals the process, then its group */
#define GRACE_SECONDS 1

static const int stop_signals[] = {SIGINT, SIGTERM, SIGHUP};
static const struct host *volatile host_to_cancel;

static void give_up(int number)
{
    (void)number;
    _exit(STATUS_INTERRUPTED);
}

/* The first asks for an orderly end. A second sets it a deadline, as the output may be blocked. */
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

int open_host(struct invocation *call, struct host_options options, struct error *error)
{
    options.device = option_value(call, "device", NULL);
    lift_descriptor_limit();
    TRY(host_open(&call->host, &options, error));
    call->plan.host = &call->host;
    call->plan.attach = timeline_attach;
    cancel_on_signals(&call->host);
    return 0;
}

json_t *keep(struct invocation *call, json_t *value)
{
    call->kept = call->kept ?: json_array();
    json_push(call->kept, value);
    return value;
}

int invocation_close(struct invocation *call, int status, struct error *error)
{
    if (call->output.stream)
        status = output_close(&call->output, status, error);
    plan_free(&call->plan);
    host_to_cancel = NULL;
    if (call->plan.host)
        host_close(&call->host);
    json_decref(call->document);
    json_decref(call->kept);
    release_temporaries();
    free(call->memory);
    free(call->words);
    free(call->options);
    return status;
}
