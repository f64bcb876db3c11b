/*
 * What libexitlab costs. usage: library MODE COUNT PROBE [KEY=VALUE]...
 *
 *   once    opens, takes COUNT samples, reads a percentile and closes
 *   warm    prints, for each of many such calls on one handle, the microseconds outside its samples
 *   cycles  does `once` COUNT times, and prints the heap bytes, mappings, descriptors and threads
 *           that it gained
 */
#include <dirent.h>
#include <err.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "exitlab.h"
#include "vmm/clock.h"

#define WARM_CALLS 101
#define REST_US 2000
#define SETTLING_CYCLES 100 /* until the C library's caches are full */

static void check(const struct exitlab *lab, int status)
{
    if (status < 0)
        errx(EXIT_FAILURE, "%s", exitlab_error(lab));
}

/* `words` is the probe, then its settings. */
static struct exitlab *open_for(char *const *words)
{
    struct exitlab *lab;
    int status = exitlab_open(&lab, NULL);

    check(lab, status);
    check(lab, exitlab_select(lab, *words));
    while (*++words)
        check(lab, exitlab_set(lab, "set", *words));
    return lab;
}

static void sample(struct exitlab *lab, uint64_t count)
{
    double p99;

    check(lab, exitlab_sample(lab, count));
    check(lab, exitlab_percentile(lab, 0, 99, &p99));
}

static void once(uint64_t count, char *const *words)
{
    struct exitlab *lab = open_for(words);

    sample(lab, count);
    exitlab_close(lab);
}

static void warm(uint64_t count, char *const *words)
{
    struct exitlab *lab = open_for(words);

    sample(lab, count);
    for (int call = 0; call < WARM_CALLS; call++) {
        double mean;

        uint64_t start = monotonic_ns();
        sample(lab, count);
        double spent = (double)(monotonic_ns() - start);

        check(lab, exitlab_number(lab, 0, "mean", &mean));
        printf("%.1f\n", (spent - mean * (double)count) / NS_PER_US);
    }
    exitlab_close(lab);
}

static long entries_in(const char *path)
{
    DIR *folder = opendir(path);
    long count = 0;

    if (!folder)
        err(EXIT_FAILURE, "%s", path);
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

static long mappings(void)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    long count = 0;

    if (!maps)
        err(EXIT_FAILURE, "/proc/self/maps");
    for (int c; (c = getc(maps)) != EOF;)
        count += c == '\n';
    fclose(maps);
    return count;
}

struct holdings {
    long mappings, descriptors, threads, heap_bytes;
};

static struct holdings after_cycles(uint64_t count, char *const *words)
{
    struct holdings held;

    for (uint64_t i = 0; i < count; i++)
        once(1, words);
    usleep(REST_US); /* a joined thread is listed for a moment longer */
    held.mappings = mappings();
    held.descriptors = entries_in("/proc/self/fd");
    held.threads = entries_in("/proc/self/task");
    held.heap_bytes = (long)(mallinfo2().uordblks + mallinfo2().hblkhd);
    return held;
}

static void cycles(uint64_t count, char *const *words)
{
    struct holdings before = after_cycles(SETTLING_CYCLES, words);
    struct holdings after = after_cycles(count, words);

    printf("%ld %ld %ld %ld\n", after.heap_bytes - before.heap_bytes,
           after.mappings - before.mappings, after.descriptors - before.descriptors,
           after.threads - before.threads);
}

int main(int argc, char **argv)
{
    if (argc < 4)
        errx(EXIT_FAILURE, "usage: library once|warm|cycles COUNT PROBE [KEY=VALUE]...");

    uint64_t count = strtoull(argv[2], NULL, 10);

    if (!strcmp(argv[1], "once"))
        once(count, argv + 3);
    else if (!strcmp(argv[1], "cycles"))
        cycles(count, argv + 3);
    else
        warm(count, argv + 3);
    return 0;
}
