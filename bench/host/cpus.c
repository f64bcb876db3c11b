#include "bench/host/cpus.h"

#include <ctype.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "vmm/text.h"

#define BLANKS " \t\r\n"

struct cpu_range {
    unsigned long first, last, stride;
};

void *sparse_alloc(size_t bytes)
{
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    return memory == MAP_FAILED ? NULL : memory;
}

void sparse_free(void *memory, size_t bytes)
{
    if (memory)
        munmap(memory, bytes);
}

/* Takes one character, if it is next. */
static bool take(const char **text, char wanted)
{
    if (**text != wanted)
        return false;
    ++*text;
    return true;
}

static bool take_number(const char **text, unsigned long *number)
{
    char *end;

    *text += strspn(*text, BLANKS);
    if (!isdigit((unsigned char)**text))
        return false;
    *number = strtoul(*text, &end, 10);
    *text = end + strspn(end, BLANKS);
    return true;
}

/* FIRST[-LAST[:STRIDE]] */
static bool take_range(const char **text, struct cpu_range *range)
{
    if (!take_number(text, &range->first))
        return false;
    range->last = range->first;
    range->stride = 1;
    if (!take(text, '-'))
        return true;
    if (!take_number(text, &range->last) || range->last < range->first)
        return false;
    return !take(text, ':') || (take_number(text, &range->stride) && range->stride > 0);
}

static int read_ranges(const char *text, struct cpu_list *list, struct error *error)
{
    struct cpu_set excluded = {0};

    list->count = 0;
    do {
        struct cpu_range range;

        text += strspn(text, BLANKS);
        bool excludes = take(&text, '^');
        if (!take_range(&text, &range) || (*text && *text != ','))
            return error_input(error,
                               "not a CPU list; write one such as 0,2-5 or 0-14:2 or 4-7,^6");
        if (range.last >= HOST_MAX_CPUS)
            return error_input(error, "a CPU number is over the limit of %d", HOST_MAX_CPUS - 1);
        for (uint64_t cpu = range.first; cpu <= range.last;
             cpu += min_u64(range.stride, HOST_MAX_CPUS)) {
            if (excludes)
                cpu_set_add(&excluded, (int)cpu);
            else if (list->count < HOST_MAX_CPUS)
                list->cpus[list->count++] = (uint16_t)cpu;
            else
                return error_input(error, "the list is over the limit of %d entries",
                                   HOST_MAX_CPUS);
        }
    } while (take(&text, ','));
    cpu_list_filter(list, &excluded, false);
    return list->count ? 0 : error_input(error, "no CPU is left; '^' takes CPUs out, as in 4-7,^6");
}

int cpu_list_parse(const char *what, const char *text, struct cpu_list *list, struct error *error)
{
    if (read_ranges(text, list, error) == 0)
        return 0;
    list->count = 0;
    return error_negative(error_prefix(error, "%s '%.60s'", what, text));
}

int cpu_list_allowed(struct cpu_list *list, struct error *error)
{
    cpu_set_t mask[HOST_MAX_CPUS / CPU_SETSIZE];

    list->count = 0;
    if (sched_getaffinity(0, sizeof(mask), mask) < 0)
        return error_errno(error, "cannot read which CPUs this process may use");

    uint32_t count = (uint32_t)CPU_COUNT_S(sizeof(mask), mask);
    for (uint16_t cpu = 0; list->count < count; cpu++)
        if (CPU_ISSET_S(cpu, sizeof(mask), mask))
            list->cpus[list->count++] = cpu;
    return 0;
}

void cpu_list_append(char *text, size_t size, const struct cpu_list *list)
{
    for (uint32_t first = 0, last = 0; first < list->count; first = ++last) {
        while (last + 1 < list->count && list->cpus[last + 1] == list->cpus[last] + 1)
            last++;
        text_append(text, size, "%s%u", first ? "," : "", list->cpus[first]);
        if (last > first)
            text_append(text, size, "-%u", list->cpus[last]);
    }
}

bool cpu_list_has(const struct cpu_list *list, uint32_t cpu)
{
    for (uint32_t i = 0; i < list->count; i++)
        if (list->cpus[i] == cpu)
            return true;
    return false;
}

void cpu_list_filter(struct cpu_list *list, const struct cpu_set *set, bool members)
{
    uint32_t kept = 0;

    for (uint32_t i = 0; i < list->count; i++)
        if (cpu_set_has(set, list->cpus[i]) == members)
            list->cpus[kept++] = list->cpus[i];
    list->count = kept;
}
