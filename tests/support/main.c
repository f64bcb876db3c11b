/* Runs the registered tests: all of them, or those whose names match one of the given globs. */
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>

#include "bench/host/identify.h"
#include "tests/support/test.h"

#define MAX_TESTS 1024

static struct CMUnitTest tests[MAX_TESTS];
static size_t test_count;

void test_register(const char *name, CMUnitTestFunction function)
{
    if (test_count == MAX_TESTS)
        abort();
    tests[test_count++] = (struct CMUnitTest){.name = name, .test_func = function};
}

/* Knuth's MMIX generator; only the high halves of its steps are worth using. */
uint64_t test_random(uint64_t *seed, uint64_t bound)
{
    uint64_t value = 0;

    for (int half = 0; half < 2; half++) {
        *seed = *seed * 6364136223846793005ULL + 1442695040888963407ULL;
        value = value << 32 | *seed >> 32;
    }
    return value % bound;
}

int main(int argc, char **argv)
{
    size_t chosen = 0;

    /* As tests/device does, for a test program that is started by hand. */
    if (!strcmp(arch_identify().backend, "pvm"))
        setenv("EXITLAB_DEVICE", "/pvm-is-not-used/dev/kvm", false);
    for (size_t i = 0; i < test_count; i++) {
        int wanted = argc == 1;

        for (int pattern = 1; pattern < argc; pattern++)
            wanted |= !fnmatch(argv[pattern], tests[i].name, 0);
        if (wanted)
            tests[chosen++] = tests[i];
    }
    if (!chosen) {
        fputs("no test matches\n", stderr);
        return EXIT_FAILURE;
    }
    return _cmocka_run_group_tests(argv[0], tests, chosen, NULL, NULL) ? EXIT_FAILURE
                                                                       : EXIT_SUCCESS;
}
