/* The one-file monitor and the example monitor do what their lesson says, on every back end. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench/host/host.h"
#include "tests/support/test.h"

#define PATIENCE_S 30

int lesson_main(void);
int example_main(void);

#define main example_main
#include "docs/examples/monitor.c" // NOLINT(bugprone-suspicious-include)

static void run_as_program(int (*program)(void), char *printed, size_t size)
{
    int status;

    if (access(host_default_device(), R_OK | W_OK) != 0)
        skip();

    FILE *out = tmpfile();
    require(out, "no temporary file");
    fflush(stdout);

    pid_t child = fork();
    if (child == 0) {
        alarm(PATIENCE_S);
        status = dup2(fileno(out), STDOUT_FILENO) < 0 ? EXIT_FAILURE : program();
        fflush(stdout);
        _exit(status);
    }
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    assert_true(pread(fileno(out), printed, size - 1, 0) > 0);
    fclose(out);
}

TEST(lesson_monitor_sees_only_the_exits_that_kvm_cannot_answer)
{
    char buffer[256] = "", *printed = buffer;

    run_as_program(lesson_main, buffer, sizeof(buffer));
    assert_contains(printed, "Hello, KVM\nKVM_RUN returned 1012 times\n1000 timed exits, ");
}

TEST(lesson_example_monitor_counts_every_exit_of_its_four_vcpus)
{
    char buffer[1024] = "", *printed = buffer;

    run_as_program(example_main, buffer, sizeof(buffer));
    assert_contains(printed, "vCPU 0 finds itself on socket 0, core 0\n");
    assert_contains(printed, "vCPU 3 finds itself on socket 1, core 1\n");
    assert_contains(printed, "\nmmio         4004 "); /* the payload reads the device once, first */
}
