/* KVM's counters of another process: from debugfs, or else from its own statistics descriptors. */
#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "bench/measure/arch.h"
#include "bench/watch/watch.h"
#include "vmm/counters.h"
#include "vmm/text.h"

#define DEBUGFS "/sys/kernel/debug/kvm"
#define STATISTICS "anon_inode:kvm-vcpu-stats"

static const char *const names[KVM_COUNTS] = {
    [COUNT_EXITS] = "exits",
    [COUNT_HALTS] = ARCH_HALT_EXITS,
    [COUNT_POLLED] = "halt_successful_poll",
    [COUNT_SLEPT] = "halt_wakeup",
    [COUNT_POLL_NS] = "halt_poll_success_ns",
    [COUNT_VAIN_POLL_NS] = "halt_poll_fail_ns",
};

/*
 * A source that comes later, or whose exits have gone back, is of a new vCPU and counts from zero.
 * `seen` gets the counts, for the next scan.
 */
static void add_counts(struct watch *watch, json_t *seen, const char *source, const double *counts)
{
    const json_t *before = json_object_get(watch->counted, source);
    json_t *now = json_array();

    if (counts[COUNT_EXITS] < figure_of(json_array_get(before, COUNT_EXITS)))
        before = NULL;
    for (size_t i = 0; i < KVM_COUNTS; i++) {
        if (watch->scanned_ns)
            watch->intervals[watch->interval].counts[i] +=
                counts[i] - (before ? figure_of(json_array_get(before, i)) : 0);
        json_push(now, json_figure(counts[i]));
    }
    json_put(seen, source, now);
}

static void read_descriptor(struct watch *watch, json_t *seen, int pidfd, const char *number)
{
    int fd = (int)syscall(SYS_pidfd_getfd, pidfd, strtol(number, NULL, 10), 0);
    struct counters counters = {.fd = -1};
    double counts[KVM_COUNTS];
    struct error ignored;

    if (fd >= 0 && counters_adopt(&counters, fd, &ignored) == 0 &&
        counters_read(&counters, &ignored) == 0) {
        for (size_t i = 0; i < KVM_COUNTS; i++) {
            int index = counters_find(&counters, names[i]);

            counts[i] = index < 0 ? NAN : (double)counters_since_mark(&counters, (size_t)index);
        }
        add_counts(watch, seen, number, counts);
    }
    counters_close(&counters);
}

/* KVM gives no new statistics descriptor to another process, so only the monitor's own will do. */
static void read_descriptors(struct watch *watch, json_t *seen)
{
    int pidfd = (int)syscall(SYS_pidfd_open, watch->pid, 0);
    DIR *fds = pidfd < 0 ? NULL : fdopendir(openat(watch->folder, "fd", O_RDONLY | O_CLOEXEC));

    for (const struct dirent *entry; fds && (entry = readdir(fds));) {
        char link[sizeof(STATISTICS)] = "";

        if (readlinkat(dirfd(fds), entry->d_name, link, sizeof(link) - 1) > 0 &&
            !strcmp(link, STATISTICS))
            read_descriptor(watch, seen, pidfd, entry->d_name);
    }
    if (fds)
        closedir(fds);
    close_if_open(pidfd);
}

/* A VM's folder is named "TID-FD", after the thread that made it. */
static void read_debugfs(struct watch *watch, json_t *seen)
{
    DIR *vms = opendir(DEBUGFS);

    for (const struct dirent *entry; vms && (entry = readdir(vms));) {
        long thread = strtol(entry->d_name, NULL, 10);
        double counts[KVM_COUNTS];
        char text[32];

        if (!thread || faccessat(watch->folder, phrase_of("task/%ld", thread).text, F_OK, 0))
            continue;
        for (size_t i = 0; i < KVM_COUNTS; i++)
            counts[i] =
                text_read_file(text, sizeof(text), DEBUGFS "/%s/%s", entry->d_name, names[i])
                    ? strtod(text, NULL)
                    : NAN;
        if (!isnan(counts[COUNT_EXITS]))
            add_counts(watch, seen, entry->d_name, counts);
    }
    if (vms)
        closedir(vms);
}

/* The first scan chooses the source, since the two would count the same exits again. */
void counts_scan(struct watch *watch)
{
    json_t *seen = json_object();

    if (!watch->scanned_ns || watch->source == FROM_DEBUGFS)
        read_debugfs(watch, seen);
    if (!watch->scanned_ns)
        watch->source = json_object_size(seen) ? FROM_DEBUGFS : FROM_DESCRIPTORS;
    if (watch->source == FROM_DESCRIPTORS)
        read_descriptors(watch, seen);
    if (!watch->scanned_ns && !json_object_size(seen))
        watch->source = FROM_NOWHERE;
    json_decref(watch->counted);
    watch->counted = seen;
}
