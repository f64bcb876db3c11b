/* What /proc says of a process and its threads. It takes no privilege but for the descriptors. */
#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "bench/util/text.h"
#include "bench/watch/watch.h"
#include "vmm/clock.h"
#include "vmm/text.h"

/* Fields of a `stat` file, as proc(5) numbers them. */
enum {
    STAT_STATE = 3,
    STAT_USER = 14,
    STAT_SYSTEM = 15,
    STAT_CPU = 39,
    STAT_GUEST = 43
};

#define MAX_LISTED 12

static struct phrase read_at(int folder, const char *path)
{
    int fd = openat(folder, path, O_RDONLY | O_CLOEXEC);
    struct phrase text = {""};

    if (read(fd, text.text, sizeof(text.text) - 1) < 0)
        *text.text = '\0';
    close_if_open(fd);
    return text;
}

/* The name before these fields may hold anything. */
static const char *stat_field(const char *stat, int number)
{
    const char *at = strrchr(stat, ')');

    for (int field = STAT_STATE - 1; at && field < number; field++)
        at = strchr(at + 1, ' ');
    return at ? at + 1 : "";
}

static uint64_t stat_number(const char *stat, int number)
{
    return strtoull(stat_field(stat, number), NULL, 10);
}

static uint64_t stat_ns(const char *stat, int number)
{
    return stat_number(stat, number) * (NS_PER_S / (uint64_t)sysconf(_SC_CLK_TCK));
}

static DIR *list_at(int folder, const char *name)
{
    int fd = openat(folder, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    return fd < 0 ? NULL : fdopendir(fd);
}

/* False if the descriptors may not be listed. */
static bool count_descriptors(int folder, size_t *vms, size_t *vcpus)
{
    DIR *fds = list_at(folder, "fd");

    *vms = *vcpus = 0;
    for (const struct dirent *entry; fds && (entry = readdir(fds));) {
        char link[64] = "";

        if (readlinkat(dirfd(fds), entry->d_name, link, sizeof(link) - 1) < 0)
            continue;
        *vms += !strcmp(link, "anon_inode:kvm-vm");
        *vcpus += !strncmp(link, "anon_inode:kvm-vcpu:", strlen("anon_inode:kvm-vcpu:"));
    }
    return fds && closedir(fds) == 0;
}

static bool has_vm(int folder)
{
    size_t vms, vcpus;

    count_descriptors(folder, &vms, &vcpus);
    return vcpus || stat_number(read_at(folder, "stat").text, STAT_GUEST);
}

static struct phrase name_of(int folder)
{
    struct phrase name = read_at(folder, "comm");

    name.text[strcspn(name.text, "\n")] = '\0';
    make_printable(name.text);
    return name;
}

static int find_only_vm(struct error *error)
{
    DIR *all = opendir("/proc");
    char listed[512] = "";
    size_t count = 0;
    int pid = 0;

    for (const struct dirent *entry; all && (entry = readdir(all));) {
        int number = (int)strtol(entry->d_name, NULL, 10);
        int folder = number ? openat(dirfd(all), entry->d_name, O_PATH | O_CLOEXEC) : -1;

        if (folder >= 0 && has_vm(folder)) {
            pid = number;
            if (count++ < MAX_LISTED)
                text_append(listed, sizeof(listed), "%s%d (%s)", *listed ? ", " : "", pid,
                            name_of(folder).text);
        }
        close_if_open(folder);
    }
    if (all)
        closedir(all);
    if (!count)
        return error_input(error,
                           "no process with a VM is visible; start one, or run this as root");
    if (count > 1)
        return error_input(error, "%zu processes have VMs; name one: %s%s", count, listed,
                           count > MAX_LISTED ? ", ..." : "");
    return pid;
}

int process_open(struct watch *watch, pid_t pid, struct error *error)
{
    watch->folder = -1;
    TRY(watch->pid = pid ?: find_only_vm(error));

    /* A thread's number, as top shows it, stands for its process. */
    struct phrase status = read_at(AT_FDCWD, phrase_of("/proc/%d/status", watch->pid).text);

    if (strstr(status.text, "\nTgid:"))
        watch->pid = (pid_t)strtol(strstr(status.text, "\nTgid:") + strlen("\nTgid:"), NULL, 10);
    watch->folder = open(phrase_of("/proc/%d", watch->pid).text, O_PATH | O_CLOEXEC);
    if (watch->folder < 0)
        return error_input(error, "there is no process %d; 'exitlab watch' alone finds the VMs",
                           watch->pid);
    snprintf(watch->name, sizeof(watch->name), "%.31s", name_of(watch->folder).text);
    if (!has_vm(watch->folder))
        return error_input(error,
                           "process %d (%s) has no KVM VM that is visible; 'exitlab watch' alone "
                           "finds the VMs, and root sees them all",
                           watch->pid, watch->name);
    return 0;
}

/* Monitors need not name these threads. One that has had no tick in its guest yet is mostly halted.
 */
static bool is_vcpu(int tasks, const char *thread, const char *stat)
{
    return stat_number(stat, STAT_GUEST) ||
           strstr(read_at(tasks, phrase_of("%s/wchan", thread).text).text, "kvm_vcpu_");
}

static struct watched_vcpu *find_vcpu(struct watch *watch, pid_t thread)
{
    for (size_t i = 0; i < watch->vcpu_count; i++)
        if (watch->vcpus[i].thread == thread)
            return &watch->vcpus[i];
    return NULL;
}

static double growth(uint64_t now, uint64_t before)
{
    return (double)(now - min_u64(now, before));
}

static void scan_thread(struct watch *watch, int tasks, const char *name)
{
    struct phrase stat = read_at(tasks, phrase_of("%s/stat", name).text);
    struct phrase schedule = read_at(tasks, phrase_of("%s/schedstat", name).text);
    pid_t thread = (pid_t)strtol(name, NULL, 10);
    struct watched_vcpu *vcpu = find_vcpu(watch, thread);
    struct interval *sums = &watch->intervals[watch->interval];
    char *rest;
    struct thread_times now = {strtoull(schedule.text, &rest, 10), 0,
                               stat_ns(stat.text, STAT_GUEST)};

    if (!*stat.text ||
        (!vcpu && (watch->vcpu_count == MAX_WATCHED_VCPUS || !is_vcpu(tasks, name, stat.text)))) {
        watch->other_threads.user_ns += stat_ns(stat.text, STAT_USER);
        watch->other_threads.system_ns += stat_ns(stat.text, STAT_SYSTEM);
        return;
    }
    now.queued_ns = strtoull(rest, NULL, 10);
    if (!*schedule.text)
        now.cpu_ns = stat_ns(stat.text, STAT_USER) + stat_ns(stat.text, STAT_SYSTEM);
    if (!vcpu) {
        /* All of a thread's time counts only if it can have been spent since the last scan. */
        bool is_new = watch->scanned_ns && now.cpu_ns <= monotonic_ns() - watch->scanned_ns;

        vcpu = &watch->vcpus[watch->vcpu_count++];
        *vcpu = (struct watched_vcpu){thread, .latest = is_new ? (struct thread_times){0} : now};
    }
    sums->cpu_ns += growth(now.cpu_ns, vcpu->latest.cpu_ns);
    sums->queued_ns += *schedule.text ? growth(now.queued_ns, vcpu->latest.queued_ns) : NAN;
    sums->guest += growth(now.guest_ns, vcpu->latest.guest_ns);
    vcpu->cpu_ns += (uint64_t)growth(now.cpu_ns, vcpu->latest.cpu_ns);
    vcpu->recent[vcpu->scans++ % RECENT_SCANS] = (uint16_t)stat_number(stat.text, STAT_CPU);
    vcpu->latest = now;
    vcpu->present = true;
}

static void scan_threads(struct watch *watch)
{
    DIR *tasks = list_at(watch->folder, "task");

    watch->other_threads = (struct ticked){0};
    for (size_t i = 0; i < watch->vcpu_count; i++)
        watch->vcpus[i].present = false;
    for (const struct dirent *entry; tasks && (entry = readdir(tasks));)
        if (*entry->d_name != '.')
            scan_thread(watch, dirfd(tasks), entry->d_name);
    if (tasks)
        closedir(tasks);
    for (size_t i = watch->vcpu_count; i-- > 0;) {
        if (watch->vcpus[i].present)
            continue;
        slices_forget(watch, &watch->vcpus[i]);
        watch->vcpus[i] = watch->vcpus[--watch->vcpu_count];
    }
}

/*
 * A `stat` file scales user and system time up to the exact total, but not the guest's time. Where
 * the ticks miss much, as with an idle guest, the difference would pass for the monitor's. Linux
 * has two more clocks for a process, which are not scaled: the low bits of the id choose them.
 */
static struct ticked read_ticked(clockid_t exact)
{
    enum {
        BOTH,
        USER,
        KINDS = 3
    };
    uint64_t user_ns = clock_ns((exact & ~KINDS) | USER);

    return (struct ticked){user_ns, (uint64_t)growth(clock_ns((exact & ~KINDS) | BOTH), user_ns)};
}

bool process_scan(struct watch *watch)
{
    struct interval *sums = &watch->intervals[watch->interval];
    struct timespec used;
    size_t vms, vcpus;
    clockid_t clock;

    /* The clock goes by number, so the folder is read after it, to prove that it was this
     * process's. */
    if (clock_getcpuclockid(watch->pid, &clock) || clock_gettime(clock, &used))
        return false;

    uint64_t now_ns = monotonic_ns(),
             cpu_ns = (uint64_t)used.tv_sec * NS_PER_S + (uint64_t)used.tv_nsec;
    const struct ticked all = read_ticked(clock), others = watch->other_threads;
    bool listed = count_descriptors(watch->folder, &vms, &vcpus);

    if (strchr("ZX", *stat_field(read_at(watch->folder, "stat").text, STAT_STATE)) ||
        (listed && !vcpus && watch->vcpu_fds))
        return false;
    watch->vms = max_u64(watch->vms, vms);
    watch->vcpu_fds = max_u64(watch->vcpu_fds, vcpus);
    counts_scan(watch);
    scan_threads(watch);
    if (watch->scanned_ns) {
        sums->ns += growth(now_ns, watch->scanned_ns);
        sums->process_cpu_ns += growth(cpu_ns, watch->process_cpu_ns);
        sums->user += growth(all.user_ns, watch->all_threads.user_ns) -
                      growth(watch->other_threads.user_ns, others.user_ns);
        sums->system += growth(all.system_ns, watch->all_threads.system_ns) -
                        growth(watch->other_threads.system_ns, others.system_ns);
    }
    watch->all_threads = all;
    watch->scanned_ns = now_ns;
    watch->process_cpu_ns = cpu_ns;
    return true;
}
