#include "tests/faults/attempts.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "tests/faults/inject.h"
#include "tests/support/folder.h"
#include "tests/support/test.h"

#define HANG_SECONDS 60
#define SETTLING_STEPS 500

static bool has_vcpu_mapping(void)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    bool found = false;
    char line[512];

    require(maps, "cannot read the mappings");
    while (fgets(line, sizeof(line), maps))
        found |= strstr(line, "kvm-vcpu") != NULL;
    fclose(maps);
    return found;
}

/* A joined thread stays in /proc for a moment. */
static int settled_threads(int expected)
{
    for (int step = 0; step < SETTLING_STEPS && count_entries("/proc/self/task") > expected; step++)
        usleep(10000);
    return count_entries("/proc/self/task");
}

double fail_in_turn(const char *name, attempt *try, const void *context, long stride)
{
    struct error error = {0};
    const char *failed;
    long attempts = 0, errors = 0;

    require(try(context, &failed, &error), "with no fault: %s", error.message);

    int descriptors = count_entries("/proc/self/fd");
    int threads = count_entries("/proc/self/task");
    for (long call = 1;; call += getenv("EVERY_CALL") ? 1 : stride) {
        error = (struct error){0};
        alarm(HANG_SECONDS);
        inject_at(call);
        bool done = try(context, &failed, &error);
        alarm(0);

        if (!failed) {
            require(done, "with no fault: %s", error.message);
            break;
        }
        attempts++;
        errors += !done;
        require(done || (error.code < 0 && strlen(error.message) > strlen("failed")),
                "call %ld (%s) left no message", call, failed);
        require(done || error.kind != ERROR_INPUT, "call %ld (%s) blames the input: %s", call,
                failed, error.message);
        require(count_entries("/proc/self/fd") == descriptors, "call %ld (%s) leaks a descriptor",
                call, failed);
        require(settled_threads(threads) <= threads, "call %ld (%s) leaks a thread", call, failed);
        require(waitpid(-1, NULL, WNOHANG) < 0, "call %ld (%s) leaks a process", call, failed);
        require(!has_vcpu_mapping(), "call %ld (%s) leaks a mapping", call, failed);
    }
    print_message("%s: %ld calls failed in turn, %ld of them ended it\n", name, attempts, errors);
    return (double)errors / (double)attempts;
}
