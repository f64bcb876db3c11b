/*
 * libexitlab: measure what KVM exits cost from your own process. See libexitlab(3).
 *
 * Every function that returns int gives zero or a negative errno, which exitlab_error() explains:
 *
 *   -EINVAL      a bad argument, name or setting
 *   -ENODEV      KVM is unavailable
 *   -EOPNOTSUPP  the result was skipped: this host or configuration cannot measure it
 *   -ECANCELED   exitlab_cancel() was called
 *   -ENOENT      there is no such result or field
 *   -ECHILD      the handle belongs to the process that this one was forked from
 *   any other    something that should have worked did not
 *
 * One thread at a time may use a handle, but for exitlab_cancel(). Handles are independent.
 */
#ifndef EXITLAB_H
#define EXITLAB_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

struct exitlab;

/* The library fills these two. Later releases may append members; `size` tells which are there. */
struct exitlab_progress {
    size_t size;
    const char *probe;    /* the one about to run, or NULL at the end */
    uint64_t done, total; /* runs */
};

/* One return from KVM_RUN. */
struct exitlab_exit {
    size_t size;
    size_t result;                    /* the index of the result that it belongs to */
    const char *type;                 /* "pio", "mmio", "hlt", "msr", "call", "signal", ... */
    uint64_t entered_ns, returned_ns; /* either side of KVM_RUN, since exitlab_open() */
    uint32_t vcpu;
    uint32_t timed; /* 1 among the timed samples, 0 in set-up and warm-up */
};

#define EXITLAB_USE_FD 1U       /* take kvm_fd, not device */
#define EXITLAB_KEEP_SAMPLES 2U /* for exitlab_raw(), at 8 bytes a sample */

/* Zero it, set `size` to sizeof(struct exitlab_options), and fill in what you need. */
struct exitlab_options {
    size_t size;
    uint64_t flags;
    const char *device; /* NULL for $EXITLAB_DEVICE, or else /dev/kvm */
    int kvm_fd;         /* it is duplicated, and stays yours */
    int signal;         /* the one that stops vCPUs, and gets a handler; zero for SIGSTKFLT */

    /* Called on your thread, while no guest of this handle runs. They may only cancel it. */
    void *context;
    void (*on_progress)(void *context, const struct exitlab_progress *progress);
    void (*on_exit)(void *context, const struct exitlab_exit *record);
};

const char *exitlab_version(void);

/* The "name" or "meaning" of a probe; NULL past the last probe, or for any other key. */
const char *exitlab_probe(size_t index, const char *key);

/*
 * `options` may be NULL. Even after a failure *lab is a handle to ask for the message and to close;
 * measuring with it repeats the failure. It is NULL only if memory ran out.
 */
int exitlab_open(struct exitlab **lab, const struct exitlab_options *options);
void exitlab_close(struct exitlab *lab);

/* The cause of the handle's latest failure, and its remedy. Never NULL. */
const char *exitlab_error(const struct exitlab *lab);

/* Adds a probe, family or glob; NULL adds the default set, which an empty selection means too. */
int exitlab_select(struct exitlab *lab, const char *pattern);

/*
 * `key` is an option of `exitlab run` ("smp", "pin", "runs", ...) or a probe's parameter. An empty
 * value withdraws a parameter that was set before.
 */
int exitlab_set(struct exitlab *lab, const char *key, const char *value);

/* Forgets the selection, the settings and the results, and releases any warm VMs. */
int exitlab_reset(struct exitlab *lab);

/*
 * These two leave one result for each selected probe, in the order selected. A probe that is
 * skipped or fails is no error here: reading its figures is.
 *
 * exitlab_run() does what the command does: "runs" fresh VMs for each probe, in turns.
 * exitlab_sample() takes one run of `samples` (zero: as set) in VMs that it keeps warm for the next
 * call, until the selection or a setting changes.
 */
int exitlab_run(struct exitlab *lab);
int exitlab_sample(struct exitlab *lab, uint64_t samples);

/*
 * Ends the measurement under way, or else the next one; the handle stays usable, and finished runs
 * readable. Safe from any thread or signal handler.
 */
void exitlab_cancel(struct exitlab *lab);

/* What the readers below point to lives until the next run, sample, reset or close. */
size_t exitlab_results(const struct exitlab *lab);
int exitlab_percentile(struct exitlab *lab, size_t result, double percent, double *ns);

/*
 * A field of the result file's object, by path: "mean", "proof", "counters/exits", "warnings/0".
 * A path that starts with "host/" is one of the file's facts about the host: "host/kernel".
 */
int exitlab_number(struct exitlab *lab, size_t result, const char *path, double *value);
int exitlab_text(struct exitlab *lab, size_t result, const char *path, const char **text);

/* Every sample, in the order recorded. Needs EXITLAB_KEEP_SAMPLES. */
int exitlab_raw(struct exitlab *lab, size_t result, const double **ns, size_t *count);

/* All results as a result file. */
int exitlab_json(struct exitlab *lab, const char **json);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
