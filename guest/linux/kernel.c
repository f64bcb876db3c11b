#include "guest/linux/kernel.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/utsname.h>

#include "guest/linux/workload.h"

#define THP "/sys/kernel/mm/transparent_hugepage/"
#define VULNERABILITIES "/sys/devices/system/cpu/vulnerabilities/"
#define MAX_CACHES 8
#define MAX_NODES 64
#define LIST_BYTES sizeof(block->reply.sharing[0])
#define NS_PER_US 1000

/* Leaves `text` empty if there is no such file. */
static void read_cpu_file(uint32_t cpu, const char *folder, const char *name, char *text)
{
    char path[128];

    snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%u/%s/%s", cpu, folder, name);

    FILE *file = fopen(path, "re");
    if (!file || !fgets(text, LIST_BYTES, file))
        *text = '\0';
    text[strcspn(text, "\n")] = '\0';
    if (file)
        fclose(file);
}

void kernel_describe_cpu(uint32_t cpu, struct linux_reply *reply)
{
    read_cpu_file(cpu, "topology", "thread_siblings_list", reply->sharing[SHARES_CORE]);
    read_cpu_file(cpu, "topology", "cluster_cpus_list", reply->sharing[SHARES_CLUSTER]);
    read_cpu_file(cpu, "topology", "core_siblings_list", reply->sharing[SHARES_SOCKET]);
    for (int node = 0; node < MAX_NODES && !*reply->sharing[SHARES_NODE]; node++) {
        char folder[32];

        snprintf(folder, sizeof(folder), "node%d", node);
        read_cpu_file(cpu, folder, "cpulist", reply->sharing[SHARES_NODE]);
    }
    for (int index = 0; index < MAX_CACHES; index++) {
        char folder[32], level[LIST_BYTES];

        snprintf(folder, sizeof(folder), "cache/index%d", index);
        read_cpu_file(cpu, folder, "level", level);
        if (*level == '2' || *level == '3')
            read_cpu_file(cpu, folder, "shared_cpu_list",
                          reply->sharing[*level == '2' ? SHARES_L2 : SHARES_L3]);
    }
}

/* The rows have other labels on each architecture, but mostly the same descriptions. */
static const struct {
    const char *description;
    enum abi_counter counter;
} interrupt_rows[] = {
    {"Rescheduling interrupts", COUNTER_RESCHEDULE_IPIS},
    {"Function call interrupts", COUNTER_CALL_IPIS}, /* which include the shootdowns */
    {"TLB shootdowns", COUNTER_TLB_SHOOTDOWNS},
    {"Local timer interrupts", COUNTER_TIMER_INTERRUPTS},
    {"Hyper-V stimer0 interrupts", COUNTER_TIMER_INTERRUPTS},
    {"arch_timer", COUNTER_TIMER_INTERRUPTS},
};

static bool takes_part(unsigned long cpu)
{
    for (uint32_t i = 0; i < setup.cpu_count; i++)
        if (setup.cpus[i] == cpu)
            return true;
    return false;
}

/* `heading` names the column of each CPU that is online. */
static uint64_t sum_row(const char *heading, char *row)
{
    uint64_t sum = 0;

    row += strcspn(row, ":") + 1;
    while ((heading = strstr(heading, "CPU"))) {
        uint64_t count = strtoull(row, &row, 10);

        heading += strlen("CPU");
        sum += takes_part(strtoul(heading, NULL, 10)) ? count : 0;
    }
    return sum;
}

static void count_interrupts(uint64_t *into)
{
    FILE *file = fopen("/proc/interrupts", "re");
    char *heading = NULL, *row = NULL;
    size_t heading_size = 0, row_size = 0;

    check(file && getline(&heading, &heading_size, file) > 0, "read /proc/interrupts");
    while (getline(&row, &row_size, file) > 0)
        for (size_t i = 0; i < sizeof(interrupt_rows) / sizeof(*interrupt_rows); i++)
            if (strstr(row, interrupt_rows[i].description))
                into[interrupt_rows[i].counter] += sum_row(heading, row);
    into[COUNTER_IPIS] = into[COUNTER_RESCHEDULE_IPIS] + into[COUNTER_CALL_IPIS];
    free(heading);
    free(row);
    fclose(file);
}

static uint64_t timeval_ns(struct timeval time)
{
    return (uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_usec * NS_PER_US;
}

static void add_usage(int who, struct linux_reply *reply)
{
    struct rusage usage;

    check(getrusage(who, &usage) == 0, "read the use of resources");
    reply->counters[COUNTER_CONTEXT_SWITCHES] += (uint64_t)(usage.ru_nvcsw + usage.ru_nivcsw);
    reply->cpu_ns += timeval_ns(usage.ru_utime) + timeval_ns(usage.ru_stime);
}

uint64_t kernel_sum_of(const char *path, const char *key)
{
    FILE *file = fopen(path, "re");
    char line[LINUX_TEXT_BYTES];
    uint64_t sum = 0;

    if (!file)
        fail("cannot read %s: %m", path);
    while (fgets(line, sizeof(line), file))
        if (strstr(line, key))
            sum += strtoull(strstr(line, key) + strlen(key), NULL, 10);
    fclose(file);
    return sum;
}

/* getrusage() knows nothing of a child until it has been waited for. */
static void add_partner(struct linux_reply *reply)
{
    char path[32];
    clockid_t clock;

    check(clock_getcpuclockid(partner_process, &clock) == 0, "find the other process");
    reply->cpu_ns += clock_ns(clock);
    snprintf(path, sizeof(path), "/proc/%d/status", partner_process);
    reply->counters[COUNTER_CONTEXT_SWITCHES] += kernel_sum_of(path, "voluntary_ctxt_switches:");
}

void kernel_count(struct linux_reply *reply)
{
    count_interrupts(reply->counters);
    reply->own_cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    add_usage(RUSAGE_SELF, reply);
    add_usage(RUSAGE_CHILDREN, reply);
    if (partner_process)
        add_partner(reply);
}

/* Of a list of choices such as "always [madvise] never", only the chosen one is kept. */
static void describe_file(FILE *out, const char *name, const char *path)
{
    FILE *file = fopen(path, "re");
    char line[256];

    if (file && fgets(line, sizeof(line), file)) {
        const char *value = strchr(line, '[') ? strchr(line, '[') + 1 : line;

        fprintf(out, "%s: %.*s\n", name, (int)strcspn(value, "]\n"), value);
    }
    if (file)
        fclose(file);
}

void kernel_describe(char *text, size_t size)
{
    FILE *out = fmemopen(text, size, "w");
    struct utsname system;
    struct dirent **flaws;

    check(out && uname(&system) == 0, "describe the kernel");

    const char *preemption = strstr(system.version, "PREEMPT") ?: "none";

    fprintf(out, "%s\npreemption: %.*s\n", system.release, (int)strcspn(preemption, " "),
            preemption);
    describe_file(out, "thp", THP "enabled");
    describe_file(out, "clocksource",
                  "/sys/devices/system/clocksource/clocksource0/current_clocksource");

    int count = scandir(VULNERABILITIES, &flaws, NULL, alphasort);

    for (int i = 0; i < count; i++) {
        char path[sizeof(VULNERABILITIES) + sizeof(flaws[i]->d_name)];

        snprintf(path, sizeof(path), VULNERABILITIES "%s", flaws[i]->d_name);
        describe_file(out, flaws[i]->d_name, path);
    }
    fclose(out);
}

void kernel_set_huge_pages(void)
{
    static const char *const paths[] = {THP "enabled", THP "defrag"};

    /* A kernel that lacks them or the mode shows that in its description. */
    for (size_t i = 0; i < sizeof(paths) / sizeof(*paths); i++) {
        FILE *file = *setup.thp[i] ? fopen(paths[i], "we") : NULL;

        if (file) {
            fputs(setup.thp[i], file);
            fclose(file);
        }
    }
}
