#include "bench/host/host.h"

#include <math.h>
#include <poll.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "bench/host/placer.h"
#include "bench/host/resolution.h"
#include "bench/util/json.h"
#include "vmm/arch.h"
#include "vmm/threads.h"

const char *host_default_device(void)
{
    const char *named = secure_getenv("EXITLAB_DEVICE");

    return named && *named ? named : KVM_DEFAULT_DEVICE;
}

static int open_parts(struct host *host, const struct host_options *options, struct error *error)
{
    json_object_seed(host_counter() | 1); /* jansson wants one before a second thread uses it */
    TRY(kick_signal_install(host->kick_signal, error));
    TRY(host_topology_open(NULL, &host->topology, error));
    host->allowed = host->topology->allowed;
    if (options->reads_ahead)
        host_begin_fingerprint(host);
    host->cancel_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (host->cancel_fd < 0)
        return error_errno(error, "cannot create an eventfd");

    int status = kvm_open(&host->kvm, options->device ? options->device : host_default_device(),
                          options->use_fd ? options->fd : -1, &options->observer, error);
    if (status == 0 || error->kind != ERROR_NO_KVM)
        return status;
    host->no_kvm = *error;
    return 0;
}

int host_open(struct host *host, const struct host_options *options, struct error *error)
{
    *host = (struct host){
        .kvm.fd = -1,
        .kind = host_identify(),
        .kick_signal = options->kick_signal ? options->kick_signal : KICK_SIGNAL_DEFAULT,
        .cancel_fd = -1,
        .noted_cpu = HOST_UNKNOWN,
        .counter_step = counter_step(),
        .summary_only = options->summary_only,
    };

    int status = open_parts(host, options, error);
    if (status < 0)
        host_close(host);
    return status;
}

int host_check_kvm(const struct host *host, struct error *error)
{
    if (host->no_kvm.code)
        *error = host->no_kvm;
    return host->no_kvm.code;
}

double host_resolution(struct host *host)
{
    if (host->resolution == 0)
        host->resolution = host->counter_step || host->kind.emulated
                               ? (double)max_u64(host->counter_step, 1)
                               : counter_resolution();
    return host->resolution;
}

void host_note_cpu(struct host *host, int cpu)
{
    if (host->noted_cpu == HOST_UNKNOWN)
        host->noted_cpu = cpu;
}

static void *read_fingerprint(void *argument)
{
    struct host *host = argument;

    host_resolution(host);
    host->fingerprint = host_fingerprint("", &host->kind);
    return NULL;
}

void host_begin_fingerprint(struct host *host)
{
    if (host->summary_only || host->reading || host->fingerprint || host->allowed.count < 2)
        return;

    /* A scheduler that packs threads would run it in our place, and gain nothing. */
    int last = host->allowed.cpus[host->allowed.count - 1];
    int elsewhere = last == sched_getcpu() ? host->allowed.cpus[host->allowed.count - 2] : last;

    host->reading =
        thread_start(&host->reader, elsewhere, host->kick_signal, read_fingerprint, host) == 0;
}

void host_end_fingerprint(struct host *host)
{
    if (!host->reading)
        return;
    pthread_join(host->reader, NULL);
    host->reading = false;
}

void host_forget_fingerprint(struct host *host)
{
    host_end_fingerprint(host);
    json_decref(host->fingerprint);
    host->fingerprint = NULL;
    host->noted_cpu = HOST_UNKNOWN;
}

static double resolution_ns(const struct host *host)
{
    if (!host->counter_hz || host->summary_only)
        return NAN;

    double ns = host->resolution * NS_PER_S / (double)host->counter_hz;

    /* An estimate is rounded, so that it is the same in every result from one host. */
    return !host->counter_step && host->resolution > 1 ? round(ns) : ns;
}

json_t *host_describe(struct host *host)
{
    host_end_fingerprint(host);
    if (!host->fingerprint && !host->summary_only)
        read_fingerprint(host);
    host_note_cpu(host, sched_getcpu());

    json_t *facts = host->summary_only
                        ? host_summary(&host->kind)
                        : host_with_cpu(json_deep_copy(host->fingerprint), "", host->noted_cpu);
    return json_finish(
        facts, json_put(facts, "counter_hz", json_count(host->counter_hz)) &&
                   json_put(facts, "counter_resolution_ns", json_figure(resolution_ns(host))));
}

json_t *host_inspect(void)
{
    struct host_kind kind = host_identify();
    struct host_topology *topology;
    struct error error;

    if (host_topology_open(NULL, &topology, &error) < 0)
        return NULL;

    struct placer *placer = placer_new(topology);
    json_t *fingerprint =
        placer ? host_with_cpu(host_fingerprint("", &kind), "", placer_peek(placer, 1)) : NULL;
    placer_free(placer);
    host_topology_close(topology);
    return fingerprint;
}

void host_close(struct host *host)
{
    host_forget_fingerprint(host);
    close_if_open(host->cancel_fd);
    host->cancel_fd = -1;
    host_topology_close(host->topology);
    host->topology = NULL;
    kvm_close(&host->kvm);
}

void host_cancel(const struct host *host)
{
    int saved = errno;

    eventfd_write(host->cancel_fd, 1);
    errno = saved;
}

bool host_cancelled(const struct host *host)
{
    return poll(&(struct pollfd){host->cancel_fd, POLLIN, 0}, 1, 0) > 0;
}
