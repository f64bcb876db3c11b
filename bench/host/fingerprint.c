#include "bench/host/fingerprint.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "bench/host/limits.h"
#include "bench/util/json.h"
#include "vmm/text.h"

#define CPU "devices/system/cpu/"
#define PMUS "bus/event_source/devices/"
#define MAX_TEXT 256

struct host_kind host_identify(void)
{
    struct host_kind kind = arch_identify();
    const char *emulated = getenv("EXITLAB_EMULATED");
    kind.emulated |= emulated && strcmp(emulated, "1") == 0;
    return kind;
}

/* The system's strings may hold any bytes. All but printable ASCII becomes '?'. */
static char *printable(char *text)
{
    for (char *at = text; *at; at++)
        if ((unsigned char)*at < ' ' || (unsigned char)*at > '~')
            *at = '?';
    return text;
}

/* The first line of a file, or NULL. Relative to an open folder, as there are dozens to read. */
static char *read_line(int folder, const char *path, char text[MAX_TEXT])
{
    int fd = openat(folder, path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    ssize_t length = read(fd, text, MAX_TEXT - 1);
    close(fd);
    if (length < 0)
        return NULL;
    text[length] = '\0';
    text[strcspn(text, "\n")] = '\0';
    return printable(text);
}

/* A file's first line, or null. Of a menu such as "always [madvise] never", the chosen entry. */
static json_t *setting(int folder, const char *path)
{
    char text[MAX_TEXT];
    if (!read_line(folder, path, text))
        return json_null();
    const char *chosen = strchr(text, '[');
    return chosen ? json_stringn(chosen + 1, strcspn(chosen + 1, "]")) : json_string(text);
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

/* Every readable file of a folder, by name, in the order of the names. */
static json_t *settings(int parent, const char *path)
{
    json_t *object = json_object();
    int folder = openat(parent, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return object;
    struct dirent **entries = NULL;
    int count = scandirat(folder, ".", &entries, is_visible, versionsort);
    bool failed = count < 0 && errno == ENOMEM;
    for (int i = 0; i < count; i++) {
        char text[MAX_TEXT], *name = entries[i]->d_name;
        if (read_line(folder, name, text))
            failed |= !json_put(object, printable(name), json_string(text));
        free(entries[i]);
    }
    free(entries);
    close(folder);
    return json_finish(object, !failed);
}

static json_t *module_parameters(int sysfs, const struct host_kind *kind)
{
    const char *modules[] = {"kvm", kind->module};
    json_t *object = json_object();
    for (size_t i = 0; i < COUNT_OF(modules) && modules[i]; i++) {
        char path[MAX_TEXT];
        snprintf(path, sizeof(path), "module/%s/parameters", modules[i]);
        if (!json_put(object, modules[i], settings(sysfs, path)))
            return json_finish(object, false);
    }
    return object;
}

static const char *read_idle_state(int sysfs, int state, const char *file, char text[MAX_TEXT])
{
    char path[MAX_TEXT];
    snprintf(path, sizeof(path), CPU "cpu0/cpuidle/state%d/%s", state, file);
    return read_line(sysfs, path, text);
}

static json_t *idle_states(int sysfs)
{
    json_t *states = json_array();
    char name[MAX_TEXT], latency[MAX_TEXT], disable[MAX_TEXT];
    for (int i = 0;
         read_idle_state(sysfs, i, "name", name) && read_idle_state(sysfs, i, "latency", latency) &&
         read_idle_state(sysfs, i, "disable", disable);
         i++) {
        json_t *state = json_pack("{ss sI sb}", "name", name, "latency_us",
                                  strtoll(latency, NULL, 10), "enabled", disable[0] == '0');
        if (!json_push(states, state))
            return json_finish(states, false);
    }
    return states;
}

/* A large server has hundreds of these counters, and none belongs to a core. */
static int may_be_core_pmu(const struct dirent *entry)
{
    return is_visible(entry) && strncmp(entry->d_name, "uncore", strlen("uncore")) != 0;
}

/* Where cores differ, each kind has a PMU of its own, which lists its CPUs. */
static json_t *core_types(int sysfs)
{
    json_t *types = json_object();
    struct dirent **entries = NULL;
    int count = scandirat(sysfs, PMUS, &entries, may_be_core_pmu, versionsort);
    bool failed = count < 0 && errno == ENOMEM;
    for (int i = 0; i < count; i++) {
        char path[PATH_MAX], cpus[MAX_TEXT], *name = entries[i]->d_name;
        snprintf(path, sizeof(path), PMUS "%s/cpus", name);
        if (read_line(sysfs, path, cpus) && *cpus)
            failed |= !json_put(types, printable(name), json_string(cpus));
        free(entries[i]);
    }
    free(entries);
    return json_finish(types, !failed);
}

/* /proc/swaps has a heading, then a line for each device. */
static json_t *swap_is_on(void)
{
    char text[MAX_TEXT];
    if (!text_read_file(text, sizeof(text), "/proc/swaps"))
        return json_false();
    return json_boolean(strchr(text, '\n'));
}

json_t *host_summary(const struct host_kind *kind)
{
    double quota = cgroup_cpu_quota("/proc/self/cgroup", "/sys/fs/cgroup");
    struct utsname system = {0};
    char cpu[MAX_TEXT];

    uname(&system);
    arch_cpu_name(cpu, sizeof(cpu));
    return json_pack("{ss ss ss ss sb sb sb sI so}", "arch", kind->arch, "kernel",
                     printable(system.release), "cpu", printable(cpu), "backend", kind->backend,
                     "nested", kind->nested, "emulated", kind->emulated, "interprets_kernel_mode",
                     kind->interprets_kernel_mode, "cpus",
                     (json_int_t)sysconf(_SC_NPROCESSORS_ONLN), "cpu_quota",
                     isinf(quota) ? json_null() : json_real(quota));
}

json_t *host_fingerprint_at(const char *sysfs, const struct host_kind *kind, uint64_t counter_hz)
{
    /* Without sysfs every read below fails, and its field is null or empty. */
    int root = open(sysfs, O_PATH | O_DIRECTORY | O_CLOEXEC);

    const struct {
        const char *key;
        json_t *value;
    } fields[] = {
        {"counter_hz", json_integer((json_int_t)counter_hz)},
        {"counter_resolution_ns", counter_hz ? json_real(1e9 / (double)counter_hz) : json_null()},
        {"clocksource",
         setting(root, "devices/system/clocksource/clocksource0/current_clocksource")},
        {"smt", setting(root, CPU "smt/control")},
        {"core_types", core_types(root)},
        {"numa_nodes", setting(root, "devices/system/node/online")},
        {"microcode", setting(root, CPU "cpu0/microcode/version")},
        {"governor", setting(root, CPU "cpu0/cpufreq/scaling_governor")},
        {"idle_driver", setting(root, CPU "cpuidle/current_driver")},
        {"idle_states", idle_states(root)},
        {"page_size", json_integer(sysconf(_SC_PAGESIZE))},
        {"thp", setting(root, "kernel/mm/transparent_hugepage/enabled")},
        {"mglru", setting(root, "kernel/mm/lru_gen/enabled")},
        {"swap", swap_is_on()},
        {"mitigations", settings(root, CPU "vulnerabilities")},
        {"module_parameters", module_parameters(root, kind)},
    };
    close_if_open(root);

    json_t *host = host_summary(kind);
    bool failed = false;
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        failed |= !json_put(host, fields[i].key, fields[i].value);
    return json_finish(host, !failed);
}

json_t *host_fingerprint(const struct host_kind *kind, uint64_t counter_hz)
{
    return host_fingerprint_at("/sys", kind, counter_hz);
}

size_t host_banners(const json_t *fingerprint, const char **banners)
{
    size_t count = 0;
    /* An emulator looks like a hypervisor too, but that is the lesser news. */
    if (json_is_true(json_object_get(fingerprint, "emulated")))
        banners[count++] = "This host's CPU is emulated: counts show how KVM behaves, but times "
                           "are the emulator's and say nothing about hardware.";
    else if (json_is_true(json_object_get(fingerprint, "nested")))
        banners[count++] = "This host is itself a VM (nested): exits, timers and IPIs may also "
                           "pass through the outer hypervisor, so they cost more and vary more "
                           "than on bare metal.";
    if (json_is_true(json_object_get(fingerprint, "interprets_kernel_mode")))
        banners[count++] = "This back end emulates guest kernel code in software: kernel-mode "
                           "figures are mostly its interpreter's time, and no figure is the cost "
                           "of a hardware exit.";
    const json_t *quota = json_object_get(fingerprint, "cpu_quota");
    if (json_is_number(quota) &&
        json_number_value(quota) < json_number_value(json_object_get(fingerprint, "cpus")))
        banners[count++] = "This process has a CPU quota (its cgroup's cpu.max): vCPUs are paused "
                           "whenever it is used up, which lengthens the tails.";
    return count;
}
