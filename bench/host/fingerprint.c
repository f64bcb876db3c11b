#include "bench/host/fingerprint.h"

#include <dirent.h>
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
#define MAX_TEXT 256
#define MAX_LIST 4096 /* a node's CPUs may be numbered in turn with another's */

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

/* The first line of a file, or NULL. */
static char *read_line(const char *folder, const char *file, char *text, size_t size)
{
    if (!text_read_file(text, size, "%s/%s", folder, file))
        return NULL;
    text[strcspn(text, "\n")] = '\0';
    return printable(text);
}

/* A file's first line, or null. Of a menu such as "always [madvise] never", the chosen entry. */
static json_t *setting(const char *folder, const char *file)
{
    char text[MAX_TEXT];
    if (!read_line(folder, file, text, sizeof(text)))
        return json_null();
    const char *chosen = strchr(text, '[');
    return chosen ? json_stringn(chosen + 1, strcspn(chosen + 1, "]")) : json_string(text);
}

/* A large server has hundreds of uncore PMUs, and none belongs to a core. */
static int is_wanted(const struct dirent *entry)
{
    return entry->d_name[0] != '.' && strncmp(entry->d_name, "uncore", strlen("uncore")) != 0;
}

/*
 * The first line of each entry of a folder, by name and in the order of the names. With `inner`,
 * the entries are folders, and the line is that of their file of that name.
 */
static json_t *settings(const char *sysfs, const char *path, const char *inner)
{
    json_t *object = json_object();
    struct dirent **entries = NULL;
    char folder[PATH_MAX];

    snprintf(folder, sizeof(folder), "%s/%s", sysfs, path);
    int count = scandir(folder, &entries, is_wanted, versionsort);
    bool failed = count < 0 && errno == ENOMEM;
    for (int i = 0; i < count; i++) {
        char file[NAME_MAX + MAX_TEXT], text[MAX_LIST], *name = entries[i]->d_name;

        snprintf(file, sizeof(file), "%s%s", name, inner);
        if (read_line(folder, file, text, sizeof(text)) && (*text || !*inner))
            failed |= !json_put(object, printable(name), json_string(text));
        free(entries[i]);
    }
    free(entries);
    return json_finish(object, !failed);
}

static json_t *module_parameters(const char *sysfs, const struct host_kind *kind)
{
    const char *modules[] = {"kvm", kind->module};
    json_t *object = json_object();
    for (size_t i = 0; i < COUNT_OF(modules) && modules[i]; i++) {
        char path[MAX_TEXT];
        snprintf(path, sizeof(path), "module/%s/parameters", modules[i]);
        if (!json_put(object, modules[i], settings(sysfs, path, "")))
            return json_finish(object, false);
    }
    return object;
}

static const char *read_idle_state(const char *cpu, int state, const char *file,
                                   char text[MAX_TEXT])
{
    return read_line(cpu, phrase_of("cpuidle/state%d/%s", state, file).text, text, MAX_TEXT);
}

static json_t *idle_states(const char *cpu)
{
    json_t *states = json_array();
    char name[MAX_TEXT], latency[MAX_TEXT], disable[MAX_TEXT];
    for (int i = 0;
         read_idle_state(cpu, i, "name", name) && read_idle_state(cpu, i, "latency", latency) &&
         read_idle_state(cpu, i, "disable", disable);
         i++) {
        json_t *state = json_pack("{ss sI sb}", "name", name, "latency_us",
                                  strtoll(latency, NULL, 10), "enabled", disable[0] == '0');
        if (!json_push(states, state))
            return json_finish(states, false);
    }
    return states;
}

/* A name that ends in a dot stands for all of a module's. The kernel takes '-' for '_'. */
static bool bears_on_speed(const char *word)
{
    static const char names[] =
        " kvm. kvm_arm. kvm_intel. kvm_amd. isolcpus nohz nohz_full rcu_nocbs irqaffinity preempt "
        "idle cpuidle. intel_idle. processor. intel_pstate amd_pstate nosmt maxcpus nr_cpus numa "
        "numa_balancing transparent_hugepage clocksource tsc nox2apic nopcid noinvpcid mitigations "
        "pti nopti kpti spectre_v2 spectre_v2_user spectre_bhi nospectre_v1 nospectre_v2 "
        "nospectre_bhb spec_store_bypass_disable spec_rstack_overflow retbleed l1tf mds ";
    int length = (int)strcspn(word, ".=");
    struct phrase name = phrase_of(" %.*s ", length + (word[length] == '.'), word);

    for (char *dash; (dash = strchr(name.text, '-'));)
        *dash = '_';
    return strstr(names, name.text);
}

/* The rest of the command line may name disks, addresses and secrets. After "--" it is init's. */
static json_t *command_line(const char *sysroot)
{
    char line[MAX_LIST], kept[MAX_LIST] = "";
    bool quoted = false;

    if (!read_line(sysroot, "proc/cmdline", line, sizeof(line)))
        return json_null();
    for (char *word = line, *end = line, *last = strchr(line, '\0'); end <= last; end++) {
        quoted ^= *end == '"';
        if (*end && (quoted || *end != ' '))
            continue;
        *end = '\0';
        if (!strcmp(word, "--"))
            break;
        if (bears_on_speed(word))
            text_append(kept, sizeof(kept), "%s%s", *kept ? " " : "", word);
        word = end + 1;
    }
    return json_string(kept);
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

json_t *host_fingerprint(const char *sysroot, const struct host_kind *kind)
{
    const struct phrase sys = phrase_of("%s/sys", sysroot);
    const char *sysfs = sys.text;

    /* Without sysfs every read below fails, and its field is null or empty. */
    const struct {
        const char *key;
        json_t *value;
    } fields[] = {
        {"counter_hz", json_integer(0)},
        {"counter_resolution_ns", json_null()},
        {"clocksource",
         setting(sysfs, "devices/system/clocksource/clocksource0/current_clocksource")},
        {"smt", setting(sysfs, CPU "smt/control")},
        /* Where cores differ, each kind has a PMU of its own, which lists its CPUs. */
        {"core_types", settings(sysfs, "bus/event_source/devices", "/cpus")},
        {"numa_nodes", setting(sysfs, "devices/system/node/online")},
        {"node_cpus", settings(sysfs, "devices/system/node", "/cpulist")},
        {"numa_balancing", setting(sysroot, "proc/sys/kernel/numa_balancing")},
        {"ksm", setting(sysfs, "kernel/mm/ksm/run")},
        {"cmdline", command_line(sysroot)},
        {"idle_driver", setting(sysfs, CPU "cpuidle/current_driver")},
        {"page_size", json_integer(sysconf(_SC_PAGESIZE))},
        {"thp", setting(sysfs, "kernel/mm/transparent_hugepage/enabled")},
        {"mglru", setting(sysfs, "kernel/mm/lru_gen/enabled")},
        {"swap", swap_is_on()},
        {"mitigations", settings(sysfs, CPU "vulnerabilities", "")},
        {"module_parameters", module_parameters(sysfs, kind)},
    };

    json_t *host = host_summary(kind);
    bool failed = false;
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        failed |= !json_put(host, fields[i].key, fields[i].value);
    return json_finish(host, !failed);
}

json_t *host_with_cpu(json_t *fingerprint, const char *sysroot, int cpu)
{
    const struct phrase own = phrase_of("%s/sys/" CPU "cpu%d", sysroot, cpu);

    return json_finish(
        fingerprint,
        json_put(fingerprint, "settings_cpu", json_integer(cpu)) &&
            json_put(fingerprint, "microcode", setting(own.text, "microcode/version")) &&
            json_put(fingerprint, "governor", setting(own.text, "cpufreq/scaling_governor")) &&
            json_put(fingerprint, "idle_states", idle_states(own.text)));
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
